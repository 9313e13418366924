/* An ordered set of nodes that live inside their owners, keyed by a pair of numbers: a treap, with
 * priorities drawn from the nodes' addresses. It never allocates and takes no lock. */
#pragma once

#include <stddef.h>

struct tree_key {
    size_t major;
    size_t minor;
};

struct tree_node {
    struct tree_node *child[2];
    struct tree_key key; /* unique in its tree; may change where that keeps the order */
    size_t priority;
};

void tree_insert(struct tree_node **root, struct tree_node *node);
void tree_remove(struct tree_node **root, struct tree_node *node);

/* The nodes on either side of a key: tree_below's, then tree_from's. */
void tree_around(struct tree_node *root, struct tree_key key, struct tree_node *sides[2]);

/* The first node at or above the key, and the last one below it; NULL if there is none. */
struct tree_node *tree_from(struct tree_node *root, struct tree_key key);
struct tree_node *tree_below(struct tree_node *root, struct tree_key key);
