module example.consumer {
    requires io.chagres.collectives;
    requires io.chagres.verbs;
    requires java.management;
    requires jdk.jfr;
}
