/*
 * A libibverbs whose devices are made up, and whose queue pairs reach each other within one process. It checks keys
 * and domains as a card does, and counts pinned memory as rdma-core's mlx5 provider takes it, against 8 MiB.
 *
 * FABRIC_DEVICES  one word for each device: good, dead (loses all), small (loses all over 1 KiB), noread or efa
 * FABRIC_COUNTS   a file of three 64-bit numbers: registrations, pinned bytes, and the most receives that one queue pair has had posted
 * FABRIC_IDLE     if set, payloads over 64 KiB are not copied, and there is no memlock limit
 */
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#undef ibv_query_port
#undef ibv_reg_mr

enum { DEVICES = 4, OBJECTS = 1 << 16, DEPTH = 64, PAGE = 4096, LIMIT = 8 << 20 };

struct device { struct ibv_device base; char fault[16]; };
struct request { uint64_t id, remote; uint32_t remote_key; int opcode; struct ibv_sge buffer; };
struct ring { struct request requests[DEPTH]; unsigned head, tail; };
struct mr { struct ibv_mr base; int access; long pinned; };
struct cq { struct ibv_cq base; struct ibv_wc *entries; unsigned head, tail, size; int armed; long pinned; };
struct srq { struct ibv_srq base; struct ring receives; long pinned; };
struct qp { struct ibv_qp base; struct ring sends, receives; uint32_t peer; int failed; long pinned; };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device devices[DEVICES];
static struct ibv_device *list[DEVICES + 1];
static struct mr *regions[OBJECTS];
static struct qp *pairs[OBJECTS];
static uint32_t last_key, last_pair;
static int idle;
static struct counts { long registrations, pinned, deepest; } own, *counts = &own;

__attribute__((constructor)) static void start(void) {
    char *words = strdup(getenv("FABRIC_DEVICES") ? getenv("FABRIC_DEVICES") : "good");
    char *word = strtok(words, " ");
    for (int i = 0; word && i < DEVICES; i++, word = strtok(NULL, " ")) {
        snprintf(devices[i].base.name, sizeof devices[i].base.name, "%s%d", word, i);
        snprintf(devices[i].fault, sizeof devices[i].fault, "%s", word);
        list[i] = &devices[i].base;
    }
    idle = getenv("FABRIC_IDLE") != NULL;
    if (getenv("FABRIC_COUNTS"))
        counts = mmap(NULL, sizeof own, PROT_READ | PROT_WRITE, MAP_SHARED, open(getenv("FABRIC_COUNTS"), O_RDWR), 0);
}

static int is(struct ibv_context *context, const char *fault) {
    return !strcmp(((struct device *)context->device)->fault, fault);
}

static long power_of_two(long least) { long n = 1; while (n < least) n *= 2; return n; }
static long pages(long bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

/* Counts bytes as pinned, or with a negative number unpins them. Returns 0 if the limit refuses. */
static int pin(long bytes) {
    pthread_mutex_lock(&lock);
    int fits = idle || counts->pinned + bytes <= LIMIT;
    if (fits) counts->pinned += bytes;
    pthread_mutex_unlock(&lock);
    errno = fits ? errno : ENOMEM;
    return fits;
}

static int reaches(struct ibv_pd *pd, uint32_t key, uint64_t address, uint32_t length, int access) {
    struct mr *m = regions[key % OBJECTS];
    return length == 0 || (m && m->base.lkey == key && m->base.pd == pd && (m->access & access) == access
        && address >= (uint64_t)m->base.addr && address + length <= (uint64_t)m->base.addr + m->base.length);
}

static void complete(struct ibv_cq *base, struct qp *q, uint64_t id, int opcode, int status, uint32_t length) {
    struct cq *c = (struct cq *)base;
    if (c->tail - c->head == c->size) abort();
    c->entries[c->tail++ % c->size] = (struct ibv_wc){
        .wr_id = id, .status = status, .opcode = opcode, .byte_len = length, .qp_num = q->base.qp_num};
    if (c->armed) eventfd_write(base->channel->fd, 1);
    c->armed = 0;
}

static void move(uint64_t to, uint64_t from, uint32_t length) {
    if (!idle || length <= 64 << 10) memmove((void *)to, (void *)from, length);
}

/* Carries out one request, and returns its status, or -1 while the peer has posted no receive. */
static int carry(struct qp *q, struct request *r) {
    struct qp *peer = pairs[q->peer % OBJECTS];
    struct ibv_sge *b = &r->buffer;
    int read = r->opcode == IBV_WR_RDMA_READ;
    if (q->failed) return IBV_WC_WR_FLUSH_ERR;
    if (!reaches(q->base.pd, b->lkey, b->addr, b->length, read ? IBV_ACCESS_LOCAL_WRITE : 0)) return IBV_WC_LOC_PROT_ERR;
    if (!peer || peer->failed || peer->peer != q->base.qp_num) return IBV_WC_RETRY_EXC_ERR;
    for (int end = 0; end < 2; end++) {
        struct ibv_context *c = (end ? peer : q)->base.context;
        if (is(c, "dead") || (is(c, "small") && b->length > 1024) || (is(c, "noread") && read)) return IBV_WC_RETRY_EXC_ERR;
    }
    if (r->opcode != IBV_WR_SEND) {
        int access = read ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
        if (!reaches(peer->base.pd, r->remote_key, r->remote, b->length, access)) return IBV_WC_REM_ACCESS_ERR;
        move(read ? b->addr : r->remote, read ? r->remote : b->addr, b->length);
        return IBV_WC_SUCCESS;
    }
    struct ring *ring = peer->base.srq ? &((struct srq *)peer->base.srq)->receives : &peer->receives;
    if (ring->head == ring->tail) return -1;
    struct request *into = &ring->requests[ring->head++ % DEPTH];
    int fits = b->length <= into->buffer.length
        && reaches(peer->base.pd, into->buffer.lkey, into->buffer.addr, b->length, IBV_ACCESS_LOCAL_WRITE);
    if (fits) move(into->buffer.addr, b->addr, b->length);
    complete(peer->base.recv_cq, peer, into->id, IBV_WC_RECV, fits ? IBV_WC_SUCCESS : IBV_WC_LOC_PROT_ERR, b->length);
    return fits ? IBV_WC_SUCCESS : IBV_WC_REM_OP_ERR;
}

static int stalled;

static void advance(struct qp *q) {
    while (q->sends.head != q->sends.tail) {
        struct request *r = &q->sends.requests[q->sends.head % DEPTH];
        int status = carry(q, r);
        if (status < 0) { stalled = 1; return; }
        q->failed |= status != IBV_WC_SUCCESS;
        q->sends.head++;
        complete(q->base.send_cq, q, r->id, IBV_WC_SEND, status, 0);
    }
}

static void advance_stalled(void) {
    if (!stalled) return;
    stalled = 0;
    for (uint32_t i = 1; i <= last_pair && i < OBJECTS; i++)
        if (pairs[i]) advance(pairs[i]);
}

static struct request *append(struct ring *ring, uint64_t id, struct ibv_sge *buffers, int count) {
    if (ring->tail - ring->head == DEPTH) abort();
    struct request *r = &ring->requests[ring->tail++ % DEPTH];
    *r = (struct request){.id = id, .buffer = count ? buffers[0] : (struct ibv_sge){0}};
    return r;
}

static int post_send(struct ibv_qp *base, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
    struct qp *q = (struct qp *)base;
    pthread_mutex_lock(&lock);
    for (; wr; wr = wr->next) {
        struct request *r = append(&q->sends, wr->wr_id, wr->sg_list, wr->num_sge);
        r->opcode = wr->opcode;
        r->remote = wr->wr.rdma.remote_addr;
        r->remote_key = wr->wr.rdma.rkey;
    }
    advance(q);
    pthread_mutex_unlock(&lock);
    return 0;
}

static int post_to(struct ring *ring, struct ibv_recv_wr *wr, int counted) {
    pthread_mutex_lock(&lock);
    for (; wr; wr = wr->next) append(ring, wr->wr_id, wr->sg_list, wr->num_sge);
    if (counted && ring->tail - ring->head > counts->deepest) counts->deepest = ring->tail - ring->head;
    advance_stalled();
    pthread_mutex_unlock(&lock);
    return 0;
}

static int post_recv(struct ibv_qp *q, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
    return post_to(&((struct qp *)q)->receives, wr, 1);
}

static int post_srq_recv(struct ibv_srq *s, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
    return post_to(&((struct srq *)s)->receives, wr, 0);
}

static int poll_cq(struct ibv_cq *base, int most, struct ibv_wc *wc) {
    struct cq *c = (struct cq *)base;
    int count = 0;
    if (c->head == __atomic_load_n(&c->tail, __ATOMIC_ACQUIRE)) return 0;
    pthread_mutex_lock(&lock);
    for (; count < most && c->head != c->tail; count++) wc[count] = c->entries[c->head++ % c->size];
    pthread_mutex_unlock(&lock);
    return count;
}

static int arm(struct ibv_cq *c, int solicited) {
    pthread_mutex_lock(&lock);
    ((struct cq *)c)->armed = 1;
    pthread_mutex_unlock(&lock);
    return 0;
}

struct ibv_device **ibv_get_device_list(int *count) {
    for (*count = 0; list[*count]; ++*count) continue;
    return list;
}

void ibv_free_device_list(struct ibv_device **all) {}
const char *ibv_get_device_name(struct ibv_device *d) { return d->name; }

struct ibv_context *ibv_open_device(struct ibv_device *d) {
    struct ibv_context *c = malloc(sizeof *c);
    *c = (struct ibv_context){.device = d, .async_fd = eventfd(0, 0), .ops = {.post_send = post_send,
        .post_recv = post_recv, .post_srq_recv = post_srq_recv, .poll_cq = poll_cq, .req_notify_cq = arm}};
    return c;
}

int ibv_close_device(struct ibv_context *c) { close(c->async_fd); free(c); return 0; }

int ibv_query_device(struct ibv_context *c, struct ibv_device_attr *out) {
    *out = (struct ibv_device_attr){.vendor_id = is(c, "efa") ? 0x1d0f : 0x02c9, .phys_port_cnt = 1, .max_mr_size = -1,
        .max_qp_wr = DEPTH, .max_cqe = 1 << 20, .max_sge = 1, .max_srq = OBJECTS, .max_srq_wr = DEPTH, .max_srq_sge = 1,
        .max_qp_rd_atom = 16, .max_qp_init_rd_atom = 16};
    return 0;
}

int ibv_query_port(struct ibv_context *c, uint8_t port, struct _compat_ibv_port_attr *out) {
    *(struct ibv_port_attr *)out = (struct ibv_port_attr){.state = IBV_PORT_ACTIVE, .active_mtu = IBV_MTU_4096,
        .gid_tbl_len = 1, .max_msg_sz = 1 << 30, .lid = 1, .link_layer = IBV_LINK_LAYER_INFINIBAND};
    return 0;
}

ssize_t _ibv_query_gid_table(struct ibv_context *c, struct ibv_gid_entry *out, size_t most, uint32_t flags, size_t size) {
    *out = (struct ibv_gid_entry){.port_num = 1, .gid.raw = {0xfe, 0x80, [15] = 1 + (struct device *)c->device - devices}};
    return 1;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *c) {
    struct ibv_pd *pd = calloc(1, sizeof *pd);
    pd->context = c;
    return pd;
}

int ibv_dealloc_pd(struct ibv_pd *pd) { free(pd); return 0; }

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) {
    long bytes = pages((uint64_t)address % PAGE + length);
    if (!pin(bytes)) return NULL;
    struct mr *m = malloc(sizeof *m);
    pthread_mutex_lock(&lock);
    while (regions[++last_key % OBJECTS]) continue;
    *m = (struct mr){{.pd = pd, .addr = address, .length = length, .lkey = last_key, .rkey = last_key}, access, bytes};
    regions[last_key % OBJECTS] = m;
    counts->registrations++;
    pthread_mutex_unlock(&lock);
    return &m->base;
}

int ibv_dereg_mr(struct ibv_mr *m) {
    pthread_mutex_lock(&lock);
    regions[m->lkey % OBJECTS] = NULL;
    pthread_mutex_unlock(&lock);
    pin(-((struct mr *)m)->pinned);
    free(m);
    return 0;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *c) {
    struct ibv_comp_channel *channel = calloc(1, sizeof *channel);
    channel->fd = eventfd(0, 0);
    return channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *c) { close(c->fd); free(c); return 0; }

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **c, void **user) {
    eventfd_t count;
    return eventfd_read(channel->fd, &count);
}

void ibv_ack_cq_events(struct ibv_cq *c, unsigned count) {}

/* Every queue also has a doorbell record of 64 bytes. */
struct ibv_cq *ibv_create_cq(struct ibv_context *c, int size, void *user, struct ibv_comp_channel *channel, int vector) {
    long entries = power_of_two(size + 1), bytes = pages(64 * entries) + 64;
    if (!pin(bytes)) return NULL;
    struct cq *q = malloc(sizeof *q);
    *q = (struct cq){{.context = c, .channel = channel}, calloc(entries, sizeof *q->entries), .size = entries, .pinned = bytes};
    return &q->base;
}

int ibv_destroy_cq(struct ibv_cq *c) { pin(-((struct cq *)c)->pinned); free(((struct cq *)c)->entries); free(c); return 0; }

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *a) {
    long bytes = pages(32 * power_of_two(2 * a->attr.max_wr + 1)) + 64;
    if (!pin(bytes)) return NULL;
    struct srq *s = malloc(sizeof *s);
    *s = (struct srq){{.context = pd->context, .pd = pd}, .pinned = bytes};
    return &s->base;
}

int ibv_destroy_srq(struct ibv_srq *s) { pin(-((struct srq *)s)->pinned); free(s); return 0; }

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *a) {
    long bytes = pages(power_of_two(256 * a->cap.max_send_wr) + (a->srq ? 0 : 16 * power_of_two(a->cap.max_recv_wr))) + 64;
    if (is(pd->context, "efa")) { errno = EOPNOTSUPP; return NULL; }
    if (!pin(bytes)) return NULL;
    struct qp *q = malloc(sizeof *q);
    pthread_mutex_lock(&lock);
    *q = (struct qp){{.context = pd->context, .pd = pd, .send_cq = a->send_cq, .recv_cq = a->recv_cq, .srq = a->srq,
        .qp_num = ++last_pair}, .pinned = bytes};
    pairs[last_pair % OBJECTS] = q;
    pthread_mutex_unlock(&lock);
    return &q->base;
}

int ibv_modify_qp(struct ibv_qp *base, struct ibv_qp_attr *a, int mask) {
    struct qp *q = (struct qp *)base;
    pthread_mutex_lock(&lock);
    if (mask & IBV_QP_DEST_QPN) q->peer = a->dest_qp_num;
    q->failed |= a->qp_state == IBV_QPS_ERR;
    advance_stalled();
    pthread_mutex_unlock(&lock);
    return 0;
}

int ibv_query_qp(struct ibv_qp *q, struct ibv_qp_attr *a, int mask, struct ibv_qp_init_attr *initial) {
    *a = (struct ibv_qp_attr){.qp_state = ((struct qp *)q)->failed ? IBV_QPS_ERR : IBV_QPS_RTS, .path_mtu = IBV_MTU_4096};
    return 0;
}

int ibv_destroy_qp(struct ibv_qp *q) {
    pthread_mutex_lock(&lock);
    pairs[q->qp_num % OBJECTS] = NULL;
    pthread_mutex_unlock(&lock);
    pin(-((struct qp *)q)->pinned);
    free(q);
    return 0;
}
