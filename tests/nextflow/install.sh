#!/usr/bin/env bash
# Installs one Nextflow release for the tests, from the jars that its makers publish on Maven Central.
# Users install Nextflow the usual way; set NEXTFLOW to test with that one instead.
set -euo pipefail
version=$1
folder=$2/nextflow-$version
[ -x "$folder/nextflow" ] && exit 0
mkdir -p "$folder"

extra=''
case $version in
    25.04.*) extra='<dependency><groupId>io.nextflow</groupId><artifactId>nf-lang</artifactId><version>25.04.0</version></dependency>' ;;
esac
cat > "$folder/pom.xml" <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>leukoflow</groupId><artifactId>nextflow-for-tests</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>io.nextflow</groupId><artifactId>nextflow</artifactId><version>$version</version>
      <exclusions><exclusion><groupId>io.seqera</groupId><artifactId>lib-trace</artifactId></exclusion></exclusions>
    </dependency>
    $extra
  </dependencies>
</project>
POM
mvn --quiet --batch-mode -f "$folder/pom.xml" dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory=lib

cat > "$folder/nextflow" <<'LAUNCHER'
#!/usr/bin/env bash
opens=()
for package in java.lang java.io java.nio java.net java.util java.util.regex java.util.concurrent.locks \
    java.util.concurrent.atomic java.nio.file.spi sun.nio.ch sun.nio.fs sun.net.www.protocol.{http,https,ftp,file}; do
    opens+=("--add-opens=java.base/$package=ALL-UNNAMED")
done
export NXF_OFFLINE=true
exec java "${opens[@]}" -Dfile.encoding=UTF-8 -XX:TieredStopAtLevel=1 -cp "$(dirname "$(readlink -f "$0")")/lib/*" nextflow.cli.Launcher "$@"
LAUNCHER
chmod +x "$folder/nextflow"
