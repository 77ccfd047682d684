version: v2
plugins:
  - local: [go, run, ./rpc/openapi/protoc-gen-openapi]
    out: rpc/openapi
    strategy: all
