# Run buf as bazel/buf, which supplies the `imports` folder, so that no schema registry is needed.
version: v2
modules:
  - path: proto
  - path: imports
lint:
  use:
    - STANDARD
    - COMMENTS
breaking:
  use:
    - FILE
