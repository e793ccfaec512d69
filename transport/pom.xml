<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.chagres</groupId>
    <artifactId>chagres-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>chagres-transport</artifactId>
  <description>One connection API over RDMA verbs and TCP</description>

  <dependencies>
    <dependency>
      <groupId>io.chagres</groupId>
      <artifactId>chagres-verbs</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.chagres</groupId>
      <artifactId>chagres-test-support</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jcstress</groupId>
      <artifactId>jcstress-core</artifactId>
      <version>0.16</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
