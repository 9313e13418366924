#include "format/share.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/text.h"

/* Another version of the messages takes another name. */
#define SOCKET_NAME "tarn-share-1-%u"

union one_file {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

unsigned share_address(struct sockaddr_un *address, const char *folder)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    struct text path = text_over(address->sun_path, sizeof address->sun_path);
    text_add(&path, "%s/" SOCKET_NAME, folder != NULL ? folder : "", geteuid());
    if (folder == NULL)
        address->sun_path[0] = '\0';
    return path.cut ? 0 : (unsigned)(offsetof(struct sockaddr_un, sun_path) + path.length);
}

bool share_peer_is_own(int socket)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    bool is_own = syscall(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
                  peer.uid == geteuid();
    errno = is_own ? errno : EPERM;
    return is_own;
}

int share_connect(const char *folder, uint64_t patience)
{
    struct sockaddr_un address;
    unsigned length = share_address(&address, folder);
    errno = ENAMETOOLONG;
    int socket =
        length != 0 ? (int)syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0) : -1;
    if (socket < 0)
        return -1;
    struct timeval time = {(long)(patience / NS_PER_SECOND),
                           (long)(patience % NS_PER_SECOND / 1000)};
    if (syscall(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof time) == 0 &&
        syscall(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time) == 0 &&
        syscall(SYS_connect, socket, &address, length) == 0 && share_peer_is_own(socket))
        return socket;
    syscall(SYS_close, socket);
    return -1;
}

bool share_send(int socket, const struct share_message *message, int file)
{
    struct iovec part = {(void *)(uintptr_t)message, sizeof *message};
    struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
    union one_file control = {.bytes = {0}};
    if (file >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof file);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &file, sizeof file);
        header.msg_control = &control;
        header.msg_controllen = sizeof control;
    }
    return syscall(SYS_sendmsg, socket, &header, MSG_NOSIGNAL) == sizeof *message;
}

bool share_receive(int socket, struct share_message *message, int *file)
{
    struct iovec part = {message, sizeof *message};
    union one_file control = {.bytes = {0}};
    struct msghdr header = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = CMSG_LEN(sizeof *file)};
    long length = syscall(SYS_recvmsg, socket, &header, MSG_CMSG_CLOEXEC);
    *file = -1;
    if (control.header.cmsg_type == SCM_RIGHTS && control.header.cmsg_len == CMSG_LEN(sizeof *file))
        memcpy(file, CMSG_DATA(&control.header), sizeof *file);
    if (length == sizeof *message)
        return true;
    if (*file >= 0)
        syscall(SYS_close, *file);
    *file = -1;
    errno = length < 0 ? errno : ECONNRESET;
    return false;
}

bool share_is_sealed(int file, uint64_t size, int seals)
{
    struct stat status;
    long found = syscall(SYS_fcntl, file, F_GET_SEALS);
    return found >= 0 && (found & seals) == seals && syscall(SYS_fstat, file, &status) == 0 &&
           (uint64_t)status.st_size == size;
}
