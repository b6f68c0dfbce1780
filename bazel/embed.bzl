"""Compiles text files into a program."""

def embed_text(name, srcs, out):
    """Writes `{"file stem", R"(content)"},` for each source, to be included in an initializer list."""
    native.genrule(
        name = name,
        srcs = srcs,
        outs = [out],
        cmd = """for file in $(SRCS); do
          stem=$$(basename $$file)
          printf '{"%s", R"embedded(' $${stem%.*}; cat $$file; printf ')embedded"},\\n'
        done > $@""",
    )
