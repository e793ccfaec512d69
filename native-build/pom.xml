<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.chagres</groupId>
    <artifactId>chagres-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>chagres-native-build</artifactId>
  <description>The OpenBLAS natives jar</description>

  <dependencies>
  </dependencies>
</project>
