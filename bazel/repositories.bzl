"""External repositories. None of them downloads anything."""

# Target name: its pkg-config packages, and any library that has no such package.
_LIBRARIES = {
    "absl": [
        "absl_check",
        "absl_flat_hash_map",
        "absl_flat_hash_set",
        "absl_log_globals",
        "absl_random_random",
        "absl_statusor",
        "absl_str_format",
        "absl_strings",
        "absl_synchronization",
        "absl_time",
    ],
    "adbc": ["-ladbc_driver_manager"],
    "arrow": ["-l:libparquet.so.2700", "-l:libarrow.so.2700"],
    "cli11": ["CLI11"],
    "cmark": ["libcmark-gfm"],
    "expat": ["expat"],
    "gmp": ["gmpxx"],
    "grpc": ["grpc++"],
    "grpc_reflection": ["-Wl,--push-state,--no-as-needed,-lgrpc++_reflection,--pop-state"],
    "gtest_main": ["gmock_main"],
    "highway": ["libhwy"],
    "iconv": ["-liconv"],
    "icu": ["icu-uc"],
    "mpfr": ["mpfr"],
    "openssl": ["openssl"],
    "prometheus": ["prometheus-cpp-core"],
    "protobuf": ["protobuf"],
    "re2": ["re2"],
    "simdjson": ["simdjson"],
    "sqlite": ["sqlite3"],
    "yaml": ["yaml-cpp"],
    "zip": ["-lzip"],
    "zlib": ["zlib"],
}

# Below the environment's. Those from PyPI are Arrow, and the drivers for PostgreSQL and DuckDB.
_FOLDERS = ["lib"] + [
    "lib/python3.12/site-packages" + package
    for package in ["/pyarrow", "/adbc_driver_postgresql", ""]
]

# The loader seeks each symbol through all libraries in order, so the busiest go first.
_QUICK_LOADING = ["-Wl,--as-needed", "-lstdc++", "-lc", "-lprotobuf"]

_LIBRARY = """
cc_library(name = {name}, defines = {defines}, linkopts = {linkopts})
"""

def _pkg_config(ctx, prefix, query, packages):
    if not packages:
        return []
    result = ctx.execute(
        [prefix + "/bin/pkg-config", query] + packages,
        environment = {"PKG_CONFIG_PATH": "%s/lib/pkgconfig:%s/share/pkgconfig" % (prefix, prefix)},
    )
    if result.return_code != 0:
        fail("pkg-config failed: " + result.stderr)
    return [word for word in result.stdout.strip().split(" ") if word]

def _prebuilt_libraries(ctx):
    prefix = ctx.getenv("TABLECHECK_LIBS")
    if not prefix:
        fail("Run Bazel through bazel/run or make, which install the libraries.")
    folders = [flag % (prefix, folder) for folder in _FOLDERS for flag in ["-L%s/%s", "-Wl,-rpath,%s/%s"]]
    build = 'package(default_visibility = ["//visibility:public"])\n'
    for name, parts in _LIBRARIES.items():
        packages = [part for part in parts if not part.startswith("-")]
        cflags = _pkg_config(ctx, prefix, "--cflags", packages)
        build += _LIBRARY.format(
            name = repr(name),
            defines = depset([flag[2:] for flag in cflags if flag.startswith("-D")]).to_list(),
            linkopts = folders + _QUICK_LOADING +
                       _pkg_config(ctx, prefix, "--libs", packages) +
                       [part for part in parts if part.startswith("-")],
        )
    ctx.symlink(prefix + "/bin/protoc", "protoc")
    ctx.symlink(prefix + "/bin/grpc_cpp_plugin", "grpc_cpp_plugin")
    ctx.symlink(prefix + "/bin/grpc_python_plugin", "grpc_python_plugin")
    ctx.symlink(prefix + "/include/google/protobuf", "imports/google/protobuf")
    for package in ["api", "rpc"]:
        source = "%s/lib/python3.12/site-packages/google/%s" % (prefix, package)
        ctx.symlink(source, "imports/google/" + package)
    build += 'exports_files(["protoc", "grpc_cpp_plugin", "grpc_python_plugin"])\n'
    build += 'filegroup(name = "imports", srcs = glob(["imports/**/*.proto"]))\n'
    ctx.file("BUILD.bazel", build)

prebuilt_libraries = repository_rule(
    implementation = _prebuilt_libraries,
    doc = "One cc_library for each library of the `libs` environment, and its protoc.",
)

def _forwarding_repository(ctx):
    ctx.file(ctx.attr.path, "".join([
        "def %s(**kwargs):\n    %s\n" % (rule, "native.%s(**kwargs)" % rule if ctx.attr.forward else "pass")
        for rule in ctx.attr.rules
    ]))
    ctx.file(ctx.attr.path.rpartition("/")[0] + "/BUILD" if "/" in ctx.attr.path else "BUILD")

_shim = repository_rule(
    implementation = _forwarding_repository,
    attrs = {"forward": attr.bool(default = True), "path": attr.string(), "rules": attr.string_list()},
)

# buildifier: disable=unnamed-macro
def builtin_rule_shims():
    """Stands in for three repositories that Bazel 7 would download only to reach its own rules."""
    _shim(
        name = "rules_cc",
        path = "cc/defs.bzl",
        rules = ["cc_binary", "cc_library", "cc_proto_library", "cc_test", "cc_toolchain", "cc_toolchain_suite"],
    )
    _shim(
        name = "rules_python",
        path = "python/defs.bzl",
        rules = ["py_binary", "py_library", "py_runtime", "py_test"],
    )
    _shim(name = "bazel_skylib", forward = False, path = "bzl_library.bzl", rules = ["bzl_library"])
