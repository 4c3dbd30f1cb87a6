"""What the operator may do in a cluster, and what it intercepts: RBAC and webhooks."""
