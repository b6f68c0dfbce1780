# `bazel/buf generate --output DIR` installs these plugins and runs them.
version: v2
inputs:
  - directory: .
    exclude_paths: [imports/google/api]
managed:
  enabled: true
  override:
    # Change this to a path inside your own Go module.
    - file_option: go_package_prefix
      value: example.com/tablecheck/gen
  disable:
    - path: google
    - file_option: java_package
plugins:
  - protoc_builtin: python
    out: python
    types: [tablecheck.v1]
  - protoc_builtin: pyi
    out: python
    types: [tablecheck.v1]
  - local: grpc_python_plugin
    out: python
    types: [tablecheck.v1]

  - local: protoc-gen-go
    out: go/gen
    types: [tablecheck.v1]
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: go/gen
    types: [tablecheck.v1]
    opt: paths=source_relative

  # Also google/api and google/rpc, which the other languages get from a library.
  - local: protoc-gen-es
    out: typescript/gen
    opt: [target=ts, import_extension=js]
    include_imports: true

  - protoc_builtin: java
    out: java/src/main/java
    types: [tablecheck.v1]
  - local: protoc-gen-grpc-java
    out: java/src/main/java
    types: [tablecheck.v1]
