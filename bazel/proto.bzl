"""Code generation with the protoc that matches the prebuilt libraries."""

def protoc(name, srcs, files, flags, outs, tools = [], **kwargs):
    """Runs protoc once.

    Args:
      name: The target's name.
      srcs: The package's own .proto files; the package's folder is the import root.
      files: What to compile, by import path.
      flags: protoc's output flags.
      outs: The files that it writes.
      tools: Plugins that `flags` refers to.
      **kwargs: Passed to the genrule.
    """
    native.genrule(
        name = name,
        srcs = srcs + ["@libs//:imports"],
        outs = outs,
        cmd = " ".join([
            "$(location @libs//:protoc)",
            "-I" + native.package_name(),
            "-Iexternal/libs/imports",
        ] + flags + files),
        tools = ["@libs//:protoc"] + tools,
        **kwargs
    )

def generated_names(files, suffixes):
    """The names that protoc gives its outputs for `files`."""
    return [file.removesuffix(".proto") + suffix for file in files for suffix in suffixes]
