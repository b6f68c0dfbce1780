# Sourced with $root set to the checkout. Puts the pinned Go, Node.js, JDK and Maven on PATH.
toolchain=$("$root/bazel/env" stubs)
export PATH=$toolchain/bin:$PATH JAVA_HOME=$toolchain/lib/jvm
export CGO_ENABLED=0 GOTOOLCHAIN=local GOWORK=off
# These programs run for a moment, so a quick build matters more than quick code.
export GOFLAGS="-trimpath -buildvcs=false -gcflags=all=-l -ldflags=-s" GOGC=400
unset GOROOT

cache=${TABLECHECK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tablecheck}

# Gives a folder the node_modules that its package-lock.json pins, as a link to a shared copy.
link_node_modules() {
  local shared
  shared=$cache/npm/$(sha256sum <"$1/package-lock.json" | cut -c1-12)
  mkdir -p "$shared"
  (
    flock 9
    if [[ ! -f $shared/.installed ]]; then
      cp "$1"/package{,-lock}.json "$shared"
      npm ci --prefix "$shared" --loglevel=error --ignore-scripts --no-audit --no-fund >&2 9>&-
      touch "$shared/.installed"
    fi
  ) 9>"$shared.lock"
  ln -s "$shared/node_modules" "$1/node_modules"
}

maven() {
  local options=-XX:TieredStopAtLevel=1
  # This JDK knows only its own roots. Behind a registry mirror, it needs the system's.
  if [[ -f /etc/ssl/certs/java/cacerts ]]; then
    options+=" -Djavax.net.ssl.trustStore=/etc/ssl/certs/java/cacerts"
  fi
  MAVEN_OPTS="$options ${MAVEN_OPTS:-}" mvn --batch-mode --quiet "$@"
}
