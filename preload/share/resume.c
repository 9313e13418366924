#include "share/resume.h"

THREAD_LOCAL struct timed_wait resume_timed_wait;

#ifdef __x86_64__

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/user.h>

#include "share/state.h"
#include "share/status.h"

/* The kernel's own result for "restart, unless a handler runs, and then fail with EINTR". */
#define ERESTARTNOHAND 514
#define DEVICE_ZERO 0x105 /* then come /dev/full and /dev/random */
#define DEVICE_URANDOM 0x109
#define LARGEST_TRANSFER 0x7ffff000

/* The thread expects a system call to change no register but rax, rcx and r11. */
#define KEEPS_REGISTERS __attribute__((target("general-regs-only"))) static

struct cut_call {
    long number, done, arguments[6];
};

struct transfer {
    long count;
    long was_cut; /* by another stop */
};

HIDDEN struct transfer resume_transfer(long number, long a, long b, long c, long d);
HIDDEN extern const char resume_after_handler[];

/* A thread comes to resume_after_handler with its count in r11, and the address to go on at in rcx.
 * To restart a call, the kernel puts its number in rax and steps back two bytes. */
__asm__(".pushsection .text\n"
        ".globl resume_after_handler, resume_transfer\n"
        ".hidden resume_after_handler, resume_transfer\n"
        ".macro resume_save register\n push \\register\n .cfi_adjust_cfa_offset 8\n .endm\n"
        ".macro resume_load register\n pop \\register\n .cfi_adjust_cfa_offset -8\n .endm\n"
        ".cfi_startproc\n"
        "  .cfi_def_cfa %rsp, 0\n"
        "  .cfi_register %rip, %rcx\n"
        "  .byte 0xeb, 1f - resume_after_handler\n" /* a jump of exactly two bytes */
        "resume_after_handler:\n"
        "  mov %r11, %rax\n"
        "  notrack jmp *%rcx\n"
        "1:lea -128(%rsp), %rsp\n" /* past the red zone */
        "  .cfi_adjust_cfa_offset 128\n"
        "  resume_save %rcx\n"
        "  .cfi_offset %rip, -136\n"
        "  pushfq\n"
        "  .cfi_adjust_cfa_offset 8\n"
        "  .irp register, %r9, %r8, %r10, %rdx, %rsi, %rdi, %r11, %rax, %rbp\n"
        "  resume_save \\register\n"
        "  .endr\n"
        "  .cfi_rel_offset %rbp, 0\n"
        "  mov %rsp, %rbp\n"
        "  .cfi_def_cfa_register %rbp\n"
        "  lea 3f(%rip), %rax\n"
        "  cmp %rax, %rcx\n"
        "  jne 2f\n"
        "  movq $1, 64(%rbp)\n" /* resume_transfer itself was cut, and learns that from r9 */
        "  mov %r11, %rax\n"
        "  jmp 4f\n"
        "2:lea 8(%rbp), %rdi\n"
        "  and $-16, %rsp\n"
        "  call finish_call\n"
        "4:mov %rbp, %rsp\n"
        "  .cfi_def_cfa_register %rsp\n"
        "  resume_load %rbp\n"
        "  .cfi_restore %rbp\n"
        "  .irp register, %r11, %r11, %rdi, %rsi, %rdx, %r10, %r8, %r9\n"
        "  resume_load \\register\n"
        "  .endr\n"
        "  popfq\n"
        "  .cfi_adjust_cfa_offset -8\n"
        "  resume_load %rcx\n"
        "  .cfi_register %rip, %rcx\n"
        "  lea 128(%rsp), %rsp\n"
        "  .cfi_adjust_cfa_offset -128\n"
        "  notrack jmp *%rcx\n"
        ".cfi_endproc\n"
        "resume_transfer:\n"
        ".cfi_startproc\n"
        "  mov %rdi, %rax\n"
        "  mov %rsi, %rdi\n"
        "  mov %rdx, %rsi\n"
        "  mov %rcx, %rdx\n"
        "  mov %r8, %r10\n"
        "  xor %r8d, %r8d\n"
        "  xor %r9d, %r9d\n"
        "  syscall\n"
        "3:mov %r9, %rdx\n"
        "  ret\n"
        ".cfi_endproc\n"
        ".popsection");

/* Leaves the value as it is for a file that is no socket. */
KEEPS_REGISTERS void get_option(long socket, long name, void *option, socklen_t length)
{
    long result = SYS_getsockopt;
    register void *value __asm__("r10") = option;
    register void *size __asm__("r8") = &length;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(socket), "S"(SOL_SOCKET), "d"(name), "r"(value), "r"(size)
                     : "rcx", "r11", "memory");
}

KEEPS_REGISTERS bool is_stream(long socket)
{
    int type = 0;
    get_option(socket, SO_TYPE, &type, sizeof type);
    return type == SOCK_STREAM;
}

/* Whether the call would have gone on but for the stop. A short read is mostly the whole answer. */
KEEPS_REGISTERS bool goes_on(long number, long file, long flags)
{
    struct stat status;
    if (number == SYS_getrandom || number == SYS_sendto)
        return true;
    if (number == SYS_recvfrom)
        return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && is_stream(file);
    if (resume_transfer(SYS_fstat, file, (long)&status, 0, 0).count != 0)
        return false;
    if (number == SYS_write)
        return !S_ISREG(status.st_mode);
    if (number == SYS_sendfile) /* which fills a pipe once, and returns */
        return !S_ISFIFO(status.st_mode);
    return S_ISCHR(status.st_mode) && status.st_rdev >= DEVICE_ZERO &&
           status.st_rdev <= DEVICE_URANDOM;
}

/* A call that has moved some bytes returns their count for a signal or an error. A new one would be
 * restarted under SA_RESTART, use the error up, or raise SIGPIPE. So this does the waiting. */
KEEPS_REGISTERS bool await_progress(long number, long file, long flags)
{
    if (number == SYS_getrandom || number == SYS_read)
        return true;
    bool sends = number != SYS_recvfrom;
    bool blocks = (flags & MSG_DONTWAIT) == 0 &&
                  (resume_transfer(SYS_fcntl, file, F_GETFL, 0, 0).count & O_NONBLOCK) == 0;
    struct timeval limit = {0};
    if (blocks)
        get_option(file, sends ? SO_SNDTIMEO : SO_RCVTIMEO, &limit, sizeof limit);
    bool is_endless = blocks && limit.tv_sec == 0 && limit.tv_usec == 0;
    struct pollfd watch = {.fd = (int)file, .events = sends ? POLLOUT : POLLIN};
    /* POLLERR alone is only a notice, and after POLLHUP alone there may be more to read. */
    int broken = sends ? POLLHUP : POLLHUP | POLLERR;
    for (;;) {
        struct timespec time = {is_endless ? 1 : limit.tv_sec, limit.tv_usec * 1000};
        long ready = resume_transfer(SYS_ppoll, (long)&watch, 1, (long)&time, 0).count;
        if (ready != 0 || !is_endless)
            return ready == 1 && (watch.revents & broken) != broken;
        /* poll does not tell that a full Unix socket has been shut down one way. */
        if (sends &&
            resume_transfer(SYS_sendto, file, 0, 0, MSG_DONTWAIT | MSG_NOSIGNAL).count == -EPIPE)
            return false;
    }
}

/* Returns how much more of one part was transferred. */
KEEPS_REGISTERS long transfer_rest(const struct cut_call *call, long number, long flags, long data,
                                   long size, bool follows_cut)
{
    const long *given = call->arguments;
    struct transfer last = {.was_cut = true};
    long done = 0;
    while (done < size && last.was_cut) {
        if ((follows_cut || done != 0) && !await_progress(number, given[0], flags))
            break;
        if (number == SYS_getrandom)
            last = resume_transfer(number, data + done, size - done, given[2], 0);
        else if (number == SYS_sendfile)
            last = resume_transfer(number, given[0], given[1], given[2], size - done);
        else
            last = resume_transfer(number, given[0], data + done, size - done, flags);
        done += last.count > 0 ? last.count : 0;
    }
    return done;
}

/* Each call is taken as the plainest one of its kind, for each of its parts. */
__attribute__((used)) KEEPS_REGISTERS long finish_call(const struct cut_call *call)
{
    const long *given = call->arguments;
    long number = call->number;
    long flags = number == SYS_sendto || number == SYS_recvfrom ? given[3] : 0;
    struct iovec only = {(void *)given[1], (size_t)given[number == SYS_sendfile ? 3 : 2]};
    const struct iovec *parts = &only;
    size_t count = 1;
    if (number == SYS_getrandom) {
        only = (struct iovec){(void *)given[0], (size_t)given[1]};
    } else if (number == SYS_readv || number == SYS_writev) {
        parts = (const struct iovec *)given[1];
        count = (size_t)given[2];
        number = number == SYS_readv ? SYS_read : SYS_write;
    } else if (number == SYS_recvmsg || number == SYS_sendmsg) {
        const struct msghdr *message = (const struct msghdr *)given[1];
        /* The rest may bring descriptors, and the kernel has overwritten the room for them. */
        if (number == SYS_recvmsg && message->msg_control != NULL)
            return call->done;
        parts = message->msg_iov;
        count = message->msg_iovlen;
        flags = given[2];
        number = number == SYS_recvmsg ? SYS_recvfrom : SYS_sendto;
    }
    /* The program counts one notice for each call, to learn when it may write to the data again. */
    flags &= ~(long)MSG_ZEROCOPY;
    if (!goes_on(number, given[0], flags))
        return call->done;
    size_t done = (size_t)call->done;
    for (size_t index = 0, begin = 0; index < count && begin <= done; index++) {
        size_t size = parts[index].iov_len;
        size_t end = size < LARGEST_TRANSFER - begin ? begin + size : LARGEST_TRANSFER;
        if (done < end)
            done += (size_t)transfer_rest(call, number, flags,
                                          (long)parts[index].iov_base + (long)(done - begin),
                                          (long)(end - done), done == (size_t)call->done);
        begin = end;
    }
    return (long)done;
}

static bool may_be_cut(const struct user_regs_struct *registers)
{
    switch (registers->orig_rax) {
    case SYS_getrandom:
        return registers->rax < registers->rsi;
    case SYS_sendfile:
        return registers->rax < registers->r10;
    case SYS_read:
    case SYS_write:
    case SYS_sendto:
    case SYS_recvfrom:
        return registers->rax < registers->rdx;
    case SYS_readv:
    case SYS_writev:
    case SYS_sendmsg:
    case SYS_recvmsg:
        return true;
    default:
        return false;
    }
}

/* A filter that only this thread has might kill it for the calls that finish a transfer. */
static bool has_own_filter(pid_t thread)
{
    struct status status;
    return !status_read(thread, thread, &status) || status.filters != sharing.filters;
}

static void shorten_timeout(struct user_regs_struct *registers)
{
    uintptr_t own_base;
    __asm__("mov %%fs:0, %0" : "=r"(own_base));
    struct timed_wait wait;
    if (sys_copy(&wait, registers->fs_base + ((uintptr_t)&resume_timed_wait - own_base),
                 sizeof wait) &&
        (uintptr_t)wait.events == registers->rsi)
        registers->r10 = (excess(wait.deadline, sys_now()) + NS_PER_MS - 1) / NS_PER_MS;
}

bool resume_prepare(pid_t thread)
{
    /* The two addresses are equal only on the way back from a call that is not being restarted. */
    struct user_regs_struct registers;
    if (syscall(SYS_ptrace, PTRACE_GETREGS, thread, 0L, &registers) != 0 ||
        (long)registers.orig_rax < 0 || registers.rcx != registers.rip)
        return false;
    long result = (long)registers.rax;
    if (result > 0 && may_be_cut(&registers) && !has_own_filter(thread)) {
        registers.r11 = registers.rax;
        registers.rip = (uintptr_t)resume_after_handler;
    } else if (result != -EINTR || registers.orig_rax == SYS_close) {
        return false;
    } else if (registers.orig_rax == SYS_epoll_wait || registers.orig_rax == SYS_epoll_pwait) {
        shorten_timeout(&registers);
    }
    registers.rax = (unsigned long)-ERESTARTNOHAND;
    return syscall(SYS_ptrace, PTRACE_SETREGS, thread, 0L, &registers) == 0;
}

#else

bool resume_prepare(pid_t thread)
{
    (void)thread;
    return false;
}

#endif
