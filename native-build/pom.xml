<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.chagres</groupId>
    <artifactId>chagres-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>chagres-native-build</artifactId>
  <description>The OpenBLAS natives jar</description>

  <properties>
    <!-- The index files under src/main/resources pin each library of this version by size and checksum. -->
    <openblas.version>0.3.34-1.5.14</openblas.version>
    <openblas.folder>${project.build.outputDirectory}/META-INF/chagres/openblas</openblas.folder>
  </properties>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
      <resource>
        <directory>..</directory>
        <targetPath>META-INF</targetPath>
        <includes>
          <include>LICENSE</include>
          <include>NOTICE</include>
        </includes>
      </resource>
      <resource>
        <!-- Again, where a user's fat jar does not replace it with another library's. -->
        <directory>..</directory>
        <targetPath>META-INF/licenses/openblas</targetPath>
        <includes>
          <include>NOTICE</include>
        </includes>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>openblas</id>
            <phase>generate-resources</phase>
            <goals>
              <goal>unpack</goal>
            </goals>
            <configuration>
              <includes>**/libopenblas.so.0,**/libgfortran.so.5,**/libquadmath.so.0,**/libgcc_s.so.1</includes>
              <artifactItems>
                <artifactItem>
                  <groupId>org.bytedeco</groupId>
                  <artifactId>openblas</artifactId>
                  <version>${openblas.version}</version>
                  <classifier>linux-x86_64</classifier>
                  <outputDirectory>${openblas.folder}/linux-x86_64</outputDirectory>
                  <fileMappers>
                    <org.codehaus.plexus.components.io.filemappers.FlattenFileMapper/>
                  </fileMappers>
                </artifactItem>
                <artifactItem>
                  <groupId>org.bytedeco</groupId>
                  <artifactId>openblas</artifactId>
                  <version>${openblas.version}</version>
                  <classifier>linux-arm64</classifier>
                  <outputDirectory>${openblas.folder}/linux-arm64</outputDirectory>
                  <fileMappers>
                    <org.codehaus.plexus.components.io.filemappers.FlattenFileMapper/>
                  </fileMappers>
                </artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
