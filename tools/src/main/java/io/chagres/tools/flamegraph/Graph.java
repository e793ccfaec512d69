package io.chagres.tools.flamegraph;

/** The flame graphs of a page. Their units differ, so they cannot be one. */
enum Graph {
    CPU("cpu", "CPU time", "samples"),
    NATIVE_CALLS("nativeCalls", "Native calls, with their waits", "samples"),
    HEAP_ALLOCATION("heapAllocation", "Heap allocation", "bytes"),
    NATIVE_ALLOCATION("nativeAllocation", "Native allocation", "bytes");

    /** Its name in the JSON, and its anchor in the page. */
    final String id;

    final String title;
    final String unit;

    Graph(String id, String title, String unit) {
        this.id = id;
        this.title = title;
        this.unit = unit;
    }
}
