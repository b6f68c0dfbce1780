# Sourced with $root set to the checkout. Puts the pinned Go, Node.js, JDK and Maven on PATH.
toolchain=$("$root/bazel/env" stubs)
export PATH=$toolchain/bin:$PATH JAVA_HOME=$toolchain/lib/jvm
export CGO_ENABLED=0 GOTOOLCHAIN=local GOWORK=off
# These programs run for a moment, so a quick build matters more than quick code.
export GOFLAGS="-trimpath -buildvcs=false -gcflags=all=-l -ldflags=-s" GOGC=400
unset GOROOT

maven() {
  local options=-XX:TieredStopAtLevel=1
  # This JDK knows only its own roots. Behind a registry mirror, it needs the system's.
  if [[ -f /etc/ssl/certs/java/cacerts ]]; then
    options+=" -Djavax.net.ssl.trustStore=/etc/ssl/certs/java/cacerts"
  fi
  MAVEN_OPTS="$options ${MAVEN_OPTS:-}" mvn --batch-mode --quiet "$@"
}
