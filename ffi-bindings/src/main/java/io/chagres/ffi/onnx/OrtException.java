package io.chagres.ffi.onnx;

import io.chagres.ffi.generated.onnx.onnx_h;
import java.lang.foreign.MemorySegment;
import java.util.regex.Pattern;

/** A status of ONNX Runtime. The message is its own, without the places in its C++ source. */
public final class OrtException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** A file and a line, a function's signature, and a condition that did not hold. */
    private static final Pattern SOURCE = Pattern.compile("\\S+\\.(?:h|cc|cpp):\\d+ "
            + "(?:[^(\\n]*\\([^\\n]*?\\)(?: const)?(?: \\[with [^\\n]*?])? |\\w+ )(?:[^\\n]*? was false\\. )?");

    private final boolean outOfMemory;

    private OrtException(String message) {
        super(SOURCE.matcher(message).replaceAll("").replaceAll("\\s+", " ").strip());
        outOfMemory = saysOutOfMemory(message);
    }

    /** Throws and frees a status, unless it is null, which means success. */
    static void check(MemorySegment status) {
        if (status.address() != 0) {
            String message = onnx_h.GetErrorMessage(status).getString(0);
            onnx_h.ReleaseStatus(status);
            throw new OrtException(message);
        }
    }

    /** Whether the session's arena was at its limit, or the system refused it more. */
    public boolean isOutOfMemory() {
        return outOfMemory;
    }

    /**
     * ONNX Runtime has no status code for this: it gives the same ones as for a bad input, and its arena counts no refusals.
     * So the text is classified here, once, where a status enters Java. The library is bundled, so its wording is known.
     */
    private static boolean saysOutOfMemory(String message) {
        return message.contains("is smaller than requested bytes")
                || message.contains("Failed to allocate memory")
                || message.contains("bad_alloc");
    }
}
