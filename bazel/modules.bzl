"""For the code that core/base/module.h loads."""

def _headers_of(ctx):
    return [CcInfo(compilation_context = ctx.attr.library[CcInfo].compilation_context)]

headers_of = rule(
    implementation = _headers_of,
    attrs = {"library": attr.label(providers = [CcInfo])},
    doc = "A library's headers alone. A module takes its code from the program that loads it.",
)
