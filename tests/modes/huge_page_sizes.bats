#!/usr/bin/env bats
# Other processors' huge page sizes, pretended in a mount namespace.
# shellcheck disable=SC2016,SC2154  # An inner shell expands its own words; the helper sets MiB.

load ../helper

THP=/sys/kernel/mm/transparent_hugepage

# with_huge_pages SIZE RECORDED-SIZE [COMMON-SETTING SETTING-OF-THE-SIZE]
with_huge_pages() {
    need_mount_namespace
    need_file $THP
    mkdir -p "pretend/hugepages-$(($1 / 1024))kB"
    echo "[${3:-madvise}]" >pretend/enabled
    [[ -z ${4:-} ]] || echo "[$4]" >"pretend/hugepages-$(($1 / 1024))kB/enabled"
    echo "$1" >pretend/hpage_pmd_size
    for victim in 'random_traffic 500' calloc_recycled large_alignments 'goes_idle decay 0'; do
        read -ra words <<<"$victim"
        rm -rf rec
        "${UNSHARE[@]}" sh -ec 'mount --bind pretend "$0"; exec "$@"' $THP \
            "$TARN" record -o rec --decay 0.05 -- "$BIN/${words[0]}" "${words[@]:1}" >/dev/null
        assert_equal "$(od -An -j48 -N8 -tu8 "$(compgen -G 'rec/*.tarn' | head -n 1)" | xargs)" "$2"
        "$TARN" replay rec --format json >replay.json
        assert_json replay.json '.exact and .gets > 0'
    done
}

@test "with huge pages of 32 MiB, buffers are served, released and replayed exactly" {
    with_huge_pages $((32 * MiB)) $((32 * MiB))
}

@test "huge pages of 512 MiB are left alone" {
    with_huge_pages $((512 * MiB)) 0
}

@test "the setting of their size comes before the common one" {
    with_huge_pages $((2 * MiB)) 0 always never
    with_huge_pages $((2 * MiB)) $((2 * MiB)) never madvise
    with_huge_pages $((2 * MiB)) 0 never inherit
}
