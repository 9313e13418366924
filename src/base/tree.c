#include "base/tree.h"

#include "base/arith.h"

/* Without a branch, which would be mispredicted half of the time. */
static bool less(struct tree_key a, struct tree_key b)
{
    return ((unsigned __int128)a.major << 64 | a.minor) <
           ((unsigned __int128)b.major << 64 | b.minor);
}

void tree_insert(struct tree_node **root, struct tree_node *node)
{
    node->priority = scramble((uintptr_t)node);
    while (*root != NULL && (*root)->priority > node->priority)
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
        bool side = parts[1]->priority > parts[0]->priority;
        *root = parts[side];
        root = &parts[side]->child[!side];
        parts[side] = *root;
    }
    *root = parts[parts[0] == NULL];
}

void tree_around(struct tree_node *root, struct tree_key key, struct tree_node *sides[2])
{
    sides[0] = sides[1] = NULL;
    while (root != NULL) {
        bool below = less(root->key, key);
        sides[!below] = root;
        root = root->child[below];
    }
}

struct tree_node *tree_from(struct tree_node *root, struct tree_key key)
{
    struct tree_node *sides[2];
    tree_around(root, key, sides);
    return sides[1];
}

struct tree_node *tree_below(struct tree_node *root, struct tree_key key)
{
    struct tree_node *sides[2];
    tree_around(root, key, sides);
    return sides[0];
}
