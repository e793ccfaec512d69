<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.chagres</groupId>
    <artifactId>chagres-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>chagres-tensor-core</artifactId>
  <description>Off-heap tensors on OpenBLAS</description>

  <dependencies>
    <dependency>
      <groupId>io.chagres</groupId>
      <artifactId>chagres-memory</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.chagres</groupId>
      <artifactId>chagres-native-build</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- For the header of a safetensors file. -->
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>${jackson.version}</version>
    </dependency>
    <dependency>
      <groupId>io.chagres</groupId>
      <artifactId>chagres-test-support</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <!-- For one annotation, which lets Spark's Kryo write a tensor with no setting. Users do not need it. -->
    <dependency>
      <groupId>com.esotericsoftware</groupId>
      <artifactId>kryo-shaded</artifactId>
      <version>4.0.3</version>
      <scope>provided</scope>
    </dependency>
    <!-- MLlib's way to the system BLAS, at the version that Spark uses. -->
    <dependency>
      <groupId>dev.ludovic.netlib</groupId>
      <artifactId>blas</artifactId>
      <version>3.2.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <properties>
    <test.flags>--add-modules jdk.incubator.vector</test.flags>
    <generator.sources>${project.basedir}/src/main/java-generator</generator.sources>
    <generator.classes>${project.build.directory}/generator-classes</generator.classes>
    <generator.output>${project.build.directory}/generated-sources/kernels</generator.output>
    <javadoc.flags>--add-modules=jdk.incubator.vector --add-reads=io.chagres.tensor=jdk.incubator.vector --add-reads=io.chagres.tensor=ALL-UNNAMED</javadoc.flags>
  </properties>

  <build>
    <plugins>
      <!-- Writes the loops from their formulas. Of the module itself, the generator may use only DType and Op. -->
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>compile-generator</id>
            <phase>generate-sources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>${java.home}/bin/javac</executable>
              <arguments>
                <argument>-J-XX:TieredStopAtLevel=1</argument>
                <argument>-Xprefer:source</argument>
                <argument>-d</argument>
                <argument>${generator.classes}</argument>
                <argument>--source-path</argument>
                <argument>${generator.sources}</argument>
                <argument>${project.build.sourceDirectory}/io/chagres/tensor/DType.java</argument>
                <argument>${project.build.sourceDirectory}/io/chagres/tensor/internal/loops/Op.java</argument>
                <argument>${generator.sources}/io/chagres/tensor/internal/loops/KernelSources.java</argument>
              </arguments>
            </configuration>
          </execution>
          <execution>
            <id>generate-kernels</id>
            <phase>generate-sources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>${java.home}/bin/java</executable>
              <arguments>
                <argument>-XX:TieredStopAtLevel=1</argument>
                <argument>--class-path</argument>
                <argument>${generator.classes}</argument>
                <argument>io.chagres.tensor.internal.loops.KernelSources</argument>
                <argument>${generator.output}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>add-source</goal>
            </goals>
            <configuration>
              <sources>
                <source>${generator.output}</source>
              </sources>
            </configuration>
          </execution>
          <!-- So that the generator is linted, and tests can ask it which loops exist. -->
          <execution>
            <id>generator</id>
            <goals>
              <goal>add-test-source</goal>
            </goals>
            <configuration>
              <sources>
                <source>${generator.sources}</source>
              </sources>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <compilerArgs combine.children="append">
                <arg>--add-modules=jdk.incubator.vector</arg>
                <arg>--add-reads=io.chagres.tensor=jdk.incubator.vector,ALL-UNNAMED</arg>
                <arg>-Xlint:-incubating</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
