apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- leader_election_role.yaml
- node_reader_role.yaml
- role.yaml
- service_account.yaml
