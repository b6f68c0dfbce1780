"""Compiles the sources of each folder together."""

def cc_folders(name, srcs, textual_hdrs = [], **kwargs):
    """A cc_library with one translation unit for each folder.

    Two thirds of the time to compile a file goes to the libraries' headers and templates, and this
    pays that once. So a name that is private to one file must differ from those of its neighbours.

    Args:
      name: The target's name.
      srcs: Its sources and headers.
      textual_hdrs: Other files that they include.
      **kwargs: Passed to the cc_library.
    """
    sources = [file for file in srcs if file.endswith(".cc")]
    folders = {}
    for file in sources:
        folders.setdefault(file.rpartition("/")[0], []).append(file)
    units = []
    for folder, files in folders.items():
        unit = "_".join([name] + folder.split("/") + ["unit"])
        lines = ["'#include \"%s/%s\"'" % (native.package_name(), file) for file in files]
        native.genrule(
            name = unit,
            outs = [unit + ".cc"],
            cmd = "printf '%%s\\n' %s > $@" % " ".join(lines),
        )
        units.append(unit + ".cc")
    native.cc_library(
        name = name,
        srcs = units,
        hdrs = [file for file in srcs if file not in sources],
        textual_hdrs = sources + textual_hdrs,
        **kwargs
    )
