# shellcheck shell=bash
# Runs Maven for the commands in bin/. They set $root, the checkout, before they source this.
# shellcheck disable=SC2154
# shellcheck source-path=SCRIPTDIR source=jdk.sh
. "$root/bin/lib/jdk.sh"

maven() {
  if ! command -v mvn > /dev/null; then
    echo "Chagres is built with Maven 3.8.7 or later, and there is no mvn on PATH. Install it (Debian: maven)." >&2
    exit 1
  fi
  # A build is over before the optimizing compiler pays off. The other two flags quieten Maven's own libraries.
  (cd "$root" && MAVEN_OPTS="-XX:TieredStopAtLevel=1 --sun-misc-unsafe-memory-access=allow --enable-native-access=ALL-UNNAMED ${MAVEN_OPTS:-}" \
    mvn --batch-mode --no-transfer-progress "$@")
}

# Whether the last build of module $1 was made in this folder, from today's sources, and is still whole.
is_built() {
  local stamp=$root/$1/target/spark.classpath jars jar
  [ -f "$stamp" ] && grep -qF "$root/" "$root/$1/target/runtime.classpath" || return 1
  [ -z "$(find "$root/pom.xml" "$root"/*/pom.xml "$root"/*/src/main "$root"/native-build/*/src/main -newer "$stamp" -print -quit)" ] || return 1
  [ -f "$root/shuffle-adapter/target/chagres-shuffle.jar" ] && [ -f "$root/spark-ml/target/chagres-spark-ml.jar" ] || return 1
  [ -f "$root/onnx/target/chagres-onnx.jar" ] && [ -f "$root/onnx/target/minilm/model.onnx" ] || return 1
  IFS=: read -ra jars <<< "$(class_path "$1")"
  for jar in "${jars[@]}"; do [ -e "$jar" ] || return 1; done
}

# Builds module $1 and what it needs, unless that is up to date.
build() {
  is_built "$1" && return 0
  local log=$root/target/build.log target
  mkdir -p "$root/target"
  echo "Building Chagres (the first build downloads Spark)" >&2
  rm -f "$root/$1/target/spark.classpath"
  # Maven deletes a fresh class that has moved to another source set, as a stale one. Such a move changes the module's pom.
  for target in "$root"/*/target; do
    [ ! "$target/../pom.xml" -nt "$target/maven-status" ] || rm -rf "$target/classes" "$target/maven-status"
  done
  if ! maven --projects "$1" --also-make -Dmaven.test.skip=true package 2>&1 | tee "$log" |
    awk '/^\[INFO\] Building chagres-/ { print "  " $3; fflush() } /^Chagres is built/' >&2; then
    grep -E '^\[ERROR\] .' "$log" | head -n 15 >&2
    echo "The build failed. Its whole output is in $log" >&2
    exit 1
  fi
}

class_path() {
  local target=$root/$1/target
  echo "$target/chagres-$1.jar:$(cat "$target/runtime.classpath"):$(cat "$target/spark.classpath")"
}

# Replaces this shell with main class $2 of module $1, with any JVM flags in the array java_flags.
# Nothing is written outside the checkout.
launch() {
  local module=$1 main=$2
  shift 2
  [ -n "${CHAGRES_UNPACK_DIR:-}" ] || [ ! -w "$root/$module/target" ] || export CHAGRES_UNPACK_DIR=$root/$module/target/natives
  exec "$JAVA_HOME/bin/java" --enable-native-access=ALL-UNNAMED ${java_flags[@]+"${java_flags[@]}"} -XX:-UsePerfData "-Dchagres.checkout=$root" \
    -cp "$(class_path "$module")" "$main" "$@"
}
