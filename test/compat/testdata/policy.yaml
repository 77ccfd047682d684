# Only payments may offer fraud checks.
block:
  - agent: support/never-published
reserve:
  - tag: fraud
    namespaces: [payments]
