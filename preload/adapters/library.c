/* The interposer's end of format/link.h: names the program's own pools and workspaces, hands them
 * their lines of the plan, and records their use. It keeps nothing per object, so objects may come
 * and go, cross a fork, or vanish with their library. */
#include "format/link.h"
#include "process/settings.h"
#include "process/startup.h"
#include "trace/recorder.h"
#include "trace/trace.h"

/* Unnamed objects beyond these are likely made per request, and share one name. */
#define MOST_NUMBERED 64

static void give_name(struct link_object *object, const char *name)
{
    static uint64_t unnamed[2];
    if (name != NULL && name[0] != '\0') {
        object_name_set(object->name, (struct slice){name, strnlen(name, OBJECT_MAX_NAME)});
        return;
    }
    uint64_t number =
        __atomic_add_fetch(&unnamed[object->kind == OBJECT_POOL], 1, __ATOMIC_RELAXED);
    struct text text = TEXT_OVER(object->name);
    if (number <= MOST_NUMBERED)
        text_add(&text, "%c%lu", UNNAMED_SIGN, number);
    else
        text_add(&text, "%clater", UNNAMED_SIGN);
}

static void offer_reserves(const struct plan *plan, const struct link_object *object,
                           link_taker *take, void *context)
{
    for (const struct plan_own *line = plan->own; line < plan->own + plan->own_count; line++) {
        if (line->is_pool != (object->kind == OBJECT_POOL) || strcmp(line->name, object->name) != 0)
            continue;
        char type[FULL_TYPE_MAX_SIZE];
        struct text text = TEXT_OVER(type);
        if (line->is_pool)
            full_type_format(&line->type, &text);
        take(context, line->is_pool ? type : NULL, line->amount);
    }
}

link_recorder *tarn_link_1(struct link_object *object, const char *name, link_taker *take,
                           void *context)
{
    /* The program's constructors may run before tarn's. */
    if (!startup_ready())
        return NULL;
    give_name(object, name);
    if (settings.plan != NULL && (object->flags & OBJECT_TAKES_RESERVES) != 0)
        offer_reserves(settings.plan, object, take, context);
    return recorder_is_enabled() ? trace_use : NULL;
}
