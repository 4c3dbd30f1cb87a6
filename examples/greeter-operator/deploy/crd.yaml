apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: greetings.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Greeting, listKind: GreetingList, plural: greetings, singular: greeting}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: Greeting is a message that the operator logs.
        type: object
        properties:
          spec:
            type: object
            properties:
              message: {type: string, description: What to say.}
---
apiVersion: example.com/v1
kind: Greeting
metadata:
  name: hello
spec:
  message: Hello
