#include "base/tree.h"

#include "base/arith.h"

static bool less(struct tree_key a, struct tree_key b)
{
    return a.major != b.major ? a.major < b.major : a.minor < b.minor;
}

static uint64_t priority(const struct tree_node *node)
{
    return scramble((uintptr_t)node);
}

void tree_insert(struct tree_node **root, struct tree_node *node)
{
    while (*root != NULL && priority(*root) > priority(node))
        root = &(*root)->child[less((*root)->key, node->key)];

    /* The node takes this place, and what hung here is split between its children. */
    struct tree_node *rest = *root;
    struct tree_node **ends[2] = {&node->child[0], &node->child[1]};
    *root = node;
    while (rest != NULL) {
        bool side = less(node->key, rest->key);
        *ends[side] = rest;
        ends[side] = &rest->child[!side];
        rest = rest->child[!side];
    }
    *ends[0] = NULL;
    *ends[1] = NULL;
}

void tree_remove(struct tree_node **root, struct tree_node *node)
{
    while (*root != node)
        root = &(*root)->child[less((*root)->key, node->key)];

    struct tree_node *parts[2] = {node->child[0], node->child[1]};
    while (parts[0] != NULL && parts[1] != NULL) {
        bool side = priority(parts[1]) > priority(parts[0]);
        *root = parts[side];
        root = &parts[side]->child[!side];
        parts[side] = *root;
    }
    *root = parts[parts[0] == NULL];
}

static struct tree_node *nearest(struct tree_node *root, struct tree_key key, bool want_below)
{
    struct tree_node *found = NULL;
    while (root != NULL) {
        bool below = less(root->key, key);
        if (below == want_below)
            found = root;
        root = root->child[below];
    }
    return found;
}

struct tree_node *tree_from(struct tree_node *root, struct tree_key key)
{
    return nearest(root, key, false);
}

struct tree_node *tree_below(struct tree_node *root, struct tree_key key)
{
    return nearest(root, key, true);
}
