"""For the code that core/base/module.h loads."""

def _headers_of(ctx):
    return [CcInfo(compilation_context = ctx.attr.library[CcInfo].compilation_context)]

headers_of = rule(
    implementation = _headers_of,
    attrs = {"library": attr.label(providers = [CcInfo])},
    doc = "A library's headers alone. A module takes its code from the program that loads it.",
)

def loads_modules_in(folder):
    """The linker's options for a program whose modules are in that folder, from its own."""
    return ["-rdynamic", "-Wl,-rpath,$$ORIGIN/" + folder]
