workspace(name = "tablecheck")

load("//bazel:repositories.bzl", "builtin_rule_shims", "prebuilt_libraries")

builtin_rule_shims()

prebuilt_libraries(name = "libs")
