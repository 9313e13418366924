/* Tells a recording where the program's cycles are. Header only: there is nothing to link, and
 * without tarn each call tests one pointer and does nothing.
 *
 *     tarn_mark(label)        ends this thread's cycle, if one is open, and begins the next
 *     tarn_mark_begin(label)  begins a cycle on this thread
 *     tarn_mark_end()         ends it
 *
 * A label may be NULL. Its first 128 bytes are copied. The calls are thread-safe and leave errno
 * alone, but are not for signal handlers. */
#ifndef TARN_MARK_H
#define TARN_MARK_H

#if defined(__GNUC__) && defined(__ELF__)

#ifdef __cplusplus
extern "C" {
#endif

/* The interposer defines these, so they are null without it. */
__attribute__((__weak__, __visibility__("default"))) void tarn_mark(const char *label);
__attribute__((__weak__, __visibility__("default"))) void tarn_mark_begin(const char *label);
__attribute__((__weak__, __visibility__("default"))) void tarn_mark_end(void);

#if defined(__x86_64__) && defined(__LP64__) && !defined(__PIC__)
/* Code for a fixed address would have the null built in when it is linked. */
#define TARN_MARK_FIND(pointer, name)                                 \
    __asm__(".weak " #name "\n\t{movq " #name "@GOTPCREL(%%rip), %0|" \
            "mov %0, QWORD PTR [rip + " #name "@GOTPCREL]}"           \
            : "=r"(pointer))
#else
#define TARN_MARK_FIND(pointer, name) ((pointer) = (name))
#endif

static __inline__ void tarn_mark_if_present(const char *label)
{
    void (*mark)(const char *);
    TARN_MARK_FIND(mark, tarn_mark);
    if (mark)
        mark(label);
}

static __inline__ void tarn_mark_begin_if_present(const char *label)
{
    void (*mark)(const char *);
    TARN_MARK_FIND(mark, tarn_mark_begin);
    if (mark)
        mark(label);
}

static __inline__ void tarn_mark_end_if_present(void)
{
    void (*mark)(void);
    TARN_MARK_FIND(mark, tarn_mark_end);
    if (mark)
        mark();
}

#undef TARN_MARK_FIND

#ifdef __cplusplus
}
#endif

#define tarn_mark(label) tarn_mark_if_present(label)
#define tarn_mark_begin(label) tarn_mark_begin_if_present(label)
#define tarn_mark_end() tarn_mark_end_if_present()

#else

/* tarn runs only where programs are ELF files. */
#define tarn_mark(label) ((void)(label))
#define tarn_mark_begin(label) ((void)(label))
#define tarn_mark_end() ((void)0)

#endif
#endif
