package io.chagres.ffi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.chagres.ffi.generated.posix.posix_h;
import io.chagres.ffi.generated.verbs.ibv_context;
import io.chagres.ffi.generated.verbs.ibv_device;
import io.chagres.ffi.generated.verbs.ibv_device_attr;
import io.chagres.ffi.generated.verbs.ibv_gid_entry;
import io.chagres.ffi.generated.verbs.ibv_port_attr;
import io.chagres.ffi.generated.verbs.verbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** An open device, and the queries on it. */
public final class IbvContext extends Handle {
    /** From {@code ibv_device_attr}. */
    public record DeviceAttributes(
            String firmware,
            long guid,
            int ports,
            long maxRegionBytes,
            int maxQueueDepth,
            int maxCompletions,
            int maxReadDepth,
            int maxBuffers,
            int maxReadBuffers,
            int maxSharedDepth,
            int maxSharedBuffers,
            int maxQueuePairs,
            int maxRegions,
            boolean atomics,
            long systemGuid,
            int vendor,
            int part,
            int version) {}

    /** From {@code ibv_port_attr}; {@code state} is an {@code ibv_port_state}. */
    public record PortAttributes(
            int state,
            boolean ethernet,
            boolean needsGlobalRoute,
            int mtuBytes,
            int lid,
            long maxMessageBytes,
            int gidSlots,
            int partitionKeySlots,
            int maxMtuBytes,
            int managerLid,
            int lidMaskBits,
            int widthCode,
            int speedCode) {}

    /** From {@code ibv_gid_entry}; {@code type} is an {@code ibv_gid_type}, and the interface may be empty. */
    public record GidEntry(int port, int index, long high, long low, int type, String networkInterface) {}

    private IbvContext(MemorySegment pointer) {
        super(pointer);
    }

    public static List<String> deviceNames() {
        return withDevices(devices -> devices.stream().map(IbvContext::name).toList());
    }

    public static IbvContext open(String name) {
        return withDevices(devices -> {
            for (MemorySegment device : devices) {
                if (name(device).equals(name)) {
                    return new IbvContext(Call.of(
                                    "ibv_open_device",
                                    verbs_h.ibv_open_device$address(),
                                    verbs_h.ibv_open_device$descriptor())
                            .pointer(device));
                }
            }
            throw new NativeCallException("ibv_open_device", posix_h.ENODEV());
        });
    }

    private static <T> T withDevices(Function<List<MemorySegment>, T> action) {
        VerbsLibrary.require(VerbsLibrary.verbsProblem());
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment count = arena.allocate(JAVA_INT);
            MemorySegment list = Call.of(
                            "ibv_get_device_list",
                            verbs_h.ibv_get_device_list$address(),
                            verbs_h.ibv_get_device_list$descriptor())
                    .pointer(count);
            try {
                List<MemorySegment> devices = new ArrayList<>();
                for (int i = 0; i < count.get(JAVA_INT, 0); i++) {
                    devices.add(list.getAtIndex(verbs_h.C_POINTER, i));
                }
                return action.apply(devices);
            } finally {
                verbs_h.ibv_free_device_list(list);
            }
        }
    }

    static String name(MemorySegment device) {
        return verbs_h.ibv_get_device_name(device).getString(0);
    }

    public boolean isIwarp() {
        return ibv_device.transport_type(ibv_context.device(pointer())) == verbs_h.IBV_TRANSPORT_IWARP();
    }

    /** The device's folder in sysfs. */
    public String sysfsPath() {
        return ibv_device.ibdev_path(ibv_context.device(pointer())).getString(0);
    }

    public DeviceAttributes queryDevice() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment device = ibv_device_attr.allocate(arena);
            Call.check("ibv_query_device", verbs_h.ibv_query_device(pointer(), device));
            long maxRegionBytes = ibv_device_attr.max_mr_size(device); // Unsigned, and often all ones.
            return new DeviceAttributes(
                    ibv_device_attr.fw_ver(device).getString(0),
                    Long.reverseBytes(ibv_device_attr.node_guid(device)),
                    Byte.toUnsignedInt(ibv_device_attr.phys_port_cnt(device)),
                    maxRegionBytes < 0 ? Long.MAX_VALUE : maxRegionBytes,
                    ibv_device_attr.max_qp_wr(device),
                    ibv_device_attr.max_cqe(device),
                    Math.min(ibv_device_attr.max_qp_rd_atom(device), ibv_device_attr.max_qp_init_rd_atom(device)),
                    ibv_device_attr.max_sge(device),
                    ibv_device_attr.max_sge_rd(device),
                    ibv_device_attr.max_srq(device) == 0 ? 0 : ibv_device_attr.max_srq_wr(device),
                    ibv_device_attr.max_srq_sge(device),
                    ibv_device_attr.max_qp(device),
                    ibv_device_attr.max_mr(device),
                    ibv_device_attr.atomic_cap(device) != verbs_h.IBV_ATOMIC_NONE(),
                    Long.reverseBytes(ibv_device_attr.sys_image_guid(device)),
                    ibv_device_attr.vendor_id(device),
                    ibv_device_attr.vendor_part_id(device),
                    ibv_device_attr.hw_ver(device));
        }
    }

    public PortAttributes queryPort(int number) {
        try (Arena arena = Arena.ofConfined()) {
            // The exported function fills an older, shorter struct; the rest stays zero.
            MemorySegment port = ibv_port_attr.allocate(arena);
            Call.check("ibv_query_port", verbs_h.ibv_query_port(pointer(), Ranges.u8("port", number), port));
            return new PortAttributes(
                    ibv_port_attr.state(port),
                    ibv_port_attr.link_layer(port) == verbs_h.IBV_LINK_LAYER_ETHERNET(),
                    (ibv_port_attr.flags(port) & verbs_h.IB_UVERBS_QPF_GRH_REQUIRED()) != 0,
                    Ranges.mtuBytes(ibv_port_attr.active_mtu(port)),
                    Short.toUnsignedInt(ibv_port_attr.lid(port)),
                    Integer.toUnsignedLong(ibv_port_attr.max_msg_sz(port)),
                    ibv_port_attr.gid_tbl_len(port),
                    Short.toUnsignedInt(ibv_port_attr.pkey_tbl_len(port)),
                    Ranges.mtuBytes(ibv_port_attr.max_mtu(port)),
                    Short.toUnsignedInt(ibv_port_attr.sm_lid(port)),
                    Byte.toUnsignedInt(ibv_port_attr.lmc(port)),
                    Byte.toUnsignedInt(ibv_port_attr.active_width(port)),
                    Byte.toUnsignedInt(ibv_port_attr.active_speed(port)));
        }
    }

    /** The GIDs of all ports, without the holes. {@code slots} is the sum of the ports' table sizes. */
    public List<GidEntry> queryGids(int slots) {
        if (slots == 0) {
            return List.of();
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment table = ibv_gid_entry.allocateArray(slots, arena);
            long count = verbs_h._ibv_query_gid_table(pointer(), table, slots, 0, ibv_gid_entry.sizeof());
            Call.check("ibv_query_gid_table", (int) Math.min(count, 0));
            List<GidEntry> entries = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                MemorySegment entry = ibv_gid_entry.asSlice(table, i);
                entries.add(new GidEntry(
                        ibv_gid_entry.port_num(entry),
                        ibv_gid_entry.gid_index(entry),
                        ibv_gid_entry.gid(entry).get(Ranges.GID_HALF, 0),
                        ibv_gid_entry.gid(entry).get(Ranges.GID_HALF, Long.BYTES),
                        ibv_gid_entry.gid_type(entry),
                        interfaceName(ibv_gid_entry.ndev_ifindex(entry), arena)));
            }
            return entries;
        }
    }

    private static String interfaceName(int index, Arena arena) {
        MemorySegment name = arena.allocate(JAVA_BYTE, posix_h.IF_NAMESIZE());
        return index == 0 || posix_h.if_indextoname(index, name).address() == 0 ? "" : name.getString(0);
    }

    public int queryPartitionKey(int port, int index) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment key = arena.allocate(JAVA_SHORT);
            Call.of("ibv_query_pkey", verbs_h.ibv_query_pkey$address(), verbs_h.ibv_query_pkey$descriptor())
                    .number(pointer(), Ranges.u8("port", port), index, key);
            return Short.toUnsignedInt(key.get(JAVA_SHORT.withOrder(ByteOrder.BIG_ENDIAN), 0));
        }
    }

    /** The provider's function table, through which the header's inline functions call. */
    MemorySegment operations() {
        return ibv_context.ops(pointer());
    }

    public void close() {
        Call.of("ibv_close_device", verbs_h.ibv_close_device$address(), verbs_h.ibv_close_device$descriptor())
                .number(take());
    }
}
