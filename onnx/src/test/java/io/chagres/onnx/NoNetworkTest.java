package io.chagres.onnx;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Later releases of ONNX Runtime send telemetry, and import the socket calls to do it. This reads the bundled libraries as
 * files, so it never runs one.
 */
class NoNetworkTest {
    private static final String NETWORK = "(?i)_*(socket(pair)?|connect|bind|listen|accept4?|shutdown|[gs]etsockopt"
            + "|get(sock|peer)name|(send|recv)(to|from|m?msg|file(64)?)?|get(addr|name)info(_a)?|gethostby.*|getifaddrs|inet_.*"
            + "|res_.*|(curl|ssl|tls|bio|gnutls|mbedtls|ares|nghttp2)_(?!get_addr).*"
            // A child process could do it instead.
            + "|system|popen|v?fork|exec[lv].*|posix_spawnp?)(_chk)?";

    private static final int DYNAMIC = 6;
    private static final int DYNAMIC_SYMBOLS = 11;
    private static final int SECTION_BYTES = 64;
    private static final int NEEDED = 1;

    @ParameterizedTest
    @ValueSource(strings = {"linux-x86_64", "linux-arm64"})
    void theLibraryImportsNoNetworkCallAndNoLibraryThatCouldMakeOne(String platform) throws IOException {
        byte[] bytes;
        try (InputStream in = ClassLoader.getSystemResourceAsStream(
                "META-INF/chagres/onnxruntime/" + platform + "/libonnxruntime.so")) {
            bytes = in.readAllBytes();
        }
        ByteBuffer elf = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        assertThat(names(elf, DYNAMIC_SYMBOLS))
                .contains("malloc", "pthread_create")
                .noneMatch(name -> name.matches(NETWORK));
        assertThat(names(elf, DYNAMIC))
                .contains("libc.so.6")
                .allMatch(name -> name.matches("(lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)|ld-linux-.*)\\.so\\.\\d"));
        // With dlsym, a call needs no import, but it still needs its name.
        assertThat(new String(bytes, ISO_8859_1)
                        .matches("(?s).*\0(socket|getaddrinfo|gethostbyname|libcurl[^\0]*)\0.*"))
                .isFalse();
        assertThat(List.of("socket", "connect", "getaddrinfo", "__recv_chk", "SSL_write"))
                .allMatch(name -> name.matches(NETWORK));
    }

    /** The symbols that the library leaves undefined, or the libraries that it needs. */
    private static List<String> names(ByteBuffer elf, int sectionType) {
        List<String> names = new ArrayList<>();
        int sections = (int) elf.getLong(40);
        for (int header = sections; header < sections + elf.getChar(60) * SECTION_BYTES; header += SECTION_BYTES) {
            if (elf.getInt(header + 4) != sectionType) {
                continue;
            }
            int strings = (int) elf.getLong(sections + elf.getInt(header + 40) * SECTION_BYTES + 24);
            int start = (int) elf.getLong(header + 24);
            for (int entry = start; entry < start + elf.getLong(header + 32); entry += (int) elf.getLong(header + 56)) {
                if (sectionType == DYNAMIC ? elf.getLong(entry) == NEEDED : elf.getChar(entry + 6) == 0) {
                    names.add(text(elf, strings + elf.getInt(sectionType == DYNAMIC ? entry + 8 : entry)));
                }
            }
        }
        return names;
    }

    private static String text(ByteBuffer elf, int at) {
        StringBuilder text = new StringBuilder();
        while (elf.get(at) != 0) {
            text.append((char) elf.get(at++));
        }
        return text.toString();
    }
}
