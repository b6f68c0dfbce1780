#pragma once

namespace tablecheck {

// Points Abseil at the time zone rules that bazel/bundle.py installs beside a program, unless TZDIR
// is set or there are none. It changes the environment, so call it before any thread starts.
void UseBundledZones();

}  // namespace tablecheck
