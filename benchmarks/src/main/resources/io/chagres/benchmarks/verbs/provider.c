/*
 * A libibverbs whose device does nothing: a signaled request is complete as soon as it is posted. It
 * has just what one thread needs to post to one queue pair and poll, from Java and from C alike.
 */
#include <infiniband/verbs.h>
#include <sys/eventfd.h>

#undef ibv_query_port
#undef ibv_reg_mr

enum { SLOTS = 4096 };

static uint64_t finished[SLOTS];
static unsigned head, tail;

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
    for (; wr; wr = wr->next)
        if (wr->send_flags & IBV_SEND_SIGNALED) finished[tail++ % SLOTS] = wr->wr_id;
    return 0;
}

static int poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *wc) {
    int count = 0;
    for (; count < most && head != tail; count++) {
        wc[count].wr_id = finished[head++ % SLOTS];
        wc[count].status = IBV_WC_SUCCESS;
    }
    return count;
}

static struct ibv_device device;
static struct ibv_device *devices[] = {&device, NULL};
static struct ibv_context context = {.device = &device, .ops = {.post_send = post_send, .poll_cq = poll_cq}};
static struct ibv_pd pd = {.context = &context};
static struct ibv_mr mr;
static struct ibv_comp_channel channel;
static struct ibv_cq cq = {.context = &context};
static struct ibv_qp qp = {.context = &context};

struct ibv_device **ibv_get_device_list(int *count) { *count = 1; return devices; }
void ibv_free_device_list(struct ibv_device **list) {}
const char *ibv_get_device_name(struct ibv_device *d) { return "idle0"; }
struct ibv_context *ibv_open_device(struct ibv_device *d) { context.async_fd = eventfd(0, 0); return &context; }
int ibv_close_device(struct ibv_context *c) { return 0; }

int ibv_query_device(struct ibv_context *c, struct ibv_device_attr *out) {
    *out = (struct ibv_device_attr){
        .phys_port_cnt = 1, .max_mr_size = -1, .max_qp_wr = SLOTS, .max_cqe = SLOTS, .max_sge = 1};
    return 0;
}

int ibv_query_port(struct ibv_context *c, uint8_t port, struct _compat_ibv_port_attr *out) {
    *(struct ibv_port_attr *)out = (struct ibv_port_attr){.state = IBV_PORT_ACTIVE, .active_mtu = IBV_MTU_4096,
        .gid_tbl_len = 1, .max_msg_sz = 1 << 30, .link_layer = IBV_LINK_LAYER_ETHERNET};
    return 0;
}

ssize_t _ibv_query_gid_table(struct ibv_context *c, struct ibv_gid_entry *out, size_t most, uint32_t flags, size_t size) {
    *out = (struct ibv_gid_entry){.port_num = 1, .gid.raw[15] = 1};
    return 1;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *c) { return &pd; }
struct ibv_mr *ibv_reg_mr(struct ibv_pd *p, void *address, size_t length, int access) { return &mr; }
struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *c) { channel.fd = eventfd(0, 0); return &channel; }
struct ibv_cq *ibv_create_cq(struct ibv_context *c, int size, void *user, struct ibv_comp_channel *ch, int v) { return &cq; }
struct ibv_qp *ibv_create_qp(struct ibv_pd *p, struct ibv_qp_init_attr *attributes) { return &qp; }
int ibv_modify_qp(struct ibv_qp *q, struct ibv_qp_attr *attributes, int mask) { return 0; }
int ibv_destroy_qp(struct ibv_qp *q) { return 0; }
int ibv_destroy_cq(struct ibv_cq *c) { return 0; }
int ibv_destroy_comp_channel(struct ibv_comp_channel *c) { return 0; }
int ibv_dereg_mr(struct ibv_mr *m) { return 0; }
int ibv_dealloc_pd(struct ibv_pd *p) { return 0; }
