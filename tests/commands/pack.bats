#!/usr/bin/env bats
# tarn pack: what it reads, what it writes, and what it says.
# shellcheck disable=SC2154,SC2016  # run sets stderr; inner shells expand their own words.

load ../helper

PLAIN='id,lower,upper,size\na,0,9,4096\nb,0,3,1024\nc,3,9,2048\n'
SOLVED=$'id,lower,upper,size,offset\na,0,9,4096,0\nb,0,3,1024,4096\nc,3,9,2048,4096'

# The peak is 4, and the lowest packing 5.
KNOT='lower,upper,size\n0,1,2\n0,2,2\n1,3,1\n1,4,1\n2,4,1\n3,5,2\n4,5,2\n2,3,1\n'

# given TEXT: writes in.csv, with the backslash escapes of printf.
given() {
    printf '%b' "$1" >in.csv
}

reads_as_plain() {
    given "$1"
    run -0 --separate-stderr "$TARN" pack in.csv
    assert_equal "$output" "$SOLVED"
}

# refused TEXT PATTERN
refused() {
    given "$1"
    run -1 --separate-stderr "$TARN" pack in.csv
    assert_equal "$output" ''
    assert_message "$stderr" "$2"
}

# Buffers that come and go at random under a level load, so that no search reaches the peak soon.
given_churn() {
    awk 'BEGIN {
        print "lower,upper,size"
        for (time = 1; time <= 3000; time++) {
            seed = (seed * 1103 + 12345) % 65521
            slot = seed % 40
            print since[slot] + 0 "," time "," 1000 + slot * 37
            since[slot] = time
            if (time % 2 == 0) print time - 2 "," time + 30 "," 700 + seed % 5
        }
    }' >in.csv
}

# height_of FILE: prints the height of a solution with plain ids, or fails if two buffers overlap.
height_of() {
    awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next } {
        lower[NR] = $at["lower"]; upper[NR] = $at["upper"]; pid[NR] = "pid" in at ? $at["pid"] : 0
        start[NR] = $at["offset"]; end[NR] = start[NR] + $at["size"]
        if (end[NR] > height) height = end[NR]
        for (i = 2; i < NR; i++)
            if (lower[i] < upper[NR] && lower[NR] < upper[i] && pid[i] == pid[NR] &&
                start[i] < end[NR] && start[NR] < end[i]) exit 1
    } END { print height + 0 }' "$1"
}

@test "the solution goes to stdout, and its height, bound and gap to stderr" {
    reads_as_plain "$PLAIN"
    assert_message "$stderr" 'in.csv: 3 buffers, height 6144 .*lower bound 6144, gap 0 .*optimal'
    assert_equal "$("$TARN" pack - <in.csv)" "$SOLVED"
}

@test "a solution can be packed again, and its old offsets do not count" {
    reads_as_plain 'id,lower,upper,size,offset\na,0,9,4096,77\nb,0,3,1024,\nc,3,9,2048,x\n'
}

@test "line ends, a byte-order mark, blank lines, case and spaces do not matter" {
    reads_as_plain '\xef\xbb\xbfid,lower,upper,size\r\na,0,9,4096\r\nb,0,3,1024\r\nc,3,9,2048'
    reads_as_plain 'id,lower,upper,size\ra,0,9,4096\rb,0,3,1024\rc,3,9,2048\r'
    reads_as_plain '\n ID , Lower,UPPER, "Size" \n\n a , 0, 9 ,4096\n,,,\n"b","0",3,1024,,\nc,3,9,2048\n \n'
}

@test "columns may come in any order, among others, with any usual separator" {
    reads_as_plain 'size;note;upper;id;lower\n4096;"x;\ny";9;a;0\n1024;1,5;3;b;0\n2048;;9;c;3\n'
    reads_as_plain 'id\tlower\tupper\tsize\tnote\na\t0\t9\t4096\tx y\nb\t0\t3\t1024\t\nc\t3\t9\t2048\n'
    reads_as_plain 'sep=;\nBuffers of the 5" model;;\nid;lower;upper;size\na;0;9;4096\nb;0;3;1024\nc;3;9;2048\n'
}

@test "sizes may have units, and numbers a fraction of zero or an exponent that hides no digit" {
    reads_as_plain 'id;lower;upper;size\na;0.0;9,00;4 KiB\nb;0;3;1k\nc;3;9;2048.0\n'
    reads_as_plain 'id;lower;upper;size\na;0;9;4.096E+03\nb;0;3;1,024e3\nc;3;9;2048\n'
}

@test "ids are kept, quoted where they must be, and numbered where there are none" {
    given 'id;lower;upper;size\na,b;0;1;8\n"c""d";1;2;8\ne"f;2;3;8\n'
    run -0 --separate-stderr "$TARN" pack in.csv
    assert_equal "${lines[*]:1}" '"a,b",0,1,8,0 "c""d",1,2,8,0 "e""f",2,3,8,0'
    given 'lower,upper,size\n0,1,8\n1,2,8\n'
    run -0 --separate-stderr "$TARN" pack in.csv
    assert_equal "${lines[*]:1}" '0,0,1,8,0 1,1,2,8,0'
}

@test "empty buffers, empty lifetimes and an empty table take no room" {
    given 'id,lower,upper,size\na,0,9,0\nb,4,4,100\nc,0,18446744073709551615,7\n'
    run -0 --separate-stderr "$TARN" pack in.csv --capacity 7
    assert_equal "${lines[*]:1}" 'a,0,9,0,0 b,4,4,100,0 c,0,18446744073709551615,7,0'
    given 'id,lower,upper,size\n'
    run -0 --separate-stderr "$TARN" pack in.csv --capacity 0
    assert_equal "$output" id,lower,upper,size,offset
}

@test "an alignment column is obeyed" {
    given 'id,lower,upper,size,alignment\na,0,1,10,64\nb,0,1,20,64\nc,0,1,54,\n'
    run -0 --separate-stderr "$TARN" pack in.csv
    assert_equal "${lines[*]}" \
        'id,lower,upper,size,alignment,offset a,0,1,10,64,0 b,0,1,20,64,64 c,0,1,54,1,10'
}

@test "wrong or ambiguous headings are refused with the line and the cause" {
    refused '' 'in.csv:1: no headings'
    refused '\n0,1,2,3\nid,lower,upper,size\n' 'in.csv:2: a row comes before any headings'
    refused 'id,lower,upper,bytes\n' 'in.csv:1: no column is headed size'
    refused 'id,lower,upper,size,Size\n' 'in.csv:1: two columns are headed size'
    refused '\xff\xfei\0d\0' 'in.csv:1: this is UTF-16'
}

@test "wrong or ambiguous rows are refused with the line and the cause" {
    refused "${PLAIN}d,0,1,1,024\n" 'in.csv:5: 5 fields under 4 headings'
    refused "${PLAIN}d,0,1,1.000\n" 'in.csv:5: size "1.000" is not a size'
    refused "${PLAIN}d,0,1,1.05E+06\n" 'in.csv:5: size "1.05E.06" is not a size'
    refused "${PLAIN}d,-1,1,8\n" 'in.csv:5: lower "-1" is not a whole number'
    refused "${PLAIN}d,0,18446744073709551616,8\n" 'in.csv:5: upper "1.*" is not a whole number'
    refused "${PLAIN}d,0,1\n" 'in.csv:5: size has no value'
    refused "${PLAIN},0,1,8\n" 'in.csv:5: id has no value'
    refused "${PLAIN}\"d\r\ne\",0,1,8\r\nf,2,1,8\n" 'in.csv:7: the buffer ends at 1, before it starts at 2'
    refused "${PLAIN}Total,3,21,7168\n" 'in.csv:5: id "Total" adds up the rows above'
    refused "${PLAIN}b,0,1,8\n" 'in.csv:5: id "b" is already on line 3'
    refused "${PLAIN}\"d,0,1,8\ne,0,1,8\n" 'in.csv:5: a quote is never closed'
    refused "${PLAIN}\"d\"e,0,1,8\n" 'in.csv:5: text follows a closing quote'
    refused 'lower,upper,size,alignment\n0,1,8,24\n' 'in.csv:2: alignment "24" is not a power of two'
    refused 'lower,upper,size\n0,1,1000000T\n0,1,1000000T\n' 'in.csv: the sizes add up to more than'
}

@test "a file that cannot be read is a failure, and a malformed option wrong usage" {
    run -1 "$TARN" pack absent.csv
    assert_message "$output" 'cannot read absent.csv: No such file'
    run -1 "$TARN" pack .
    assert_message "$output" 'Is a directory .tarn export'
    local option
    for option in --capacity --timeout --steps; do
        run -2 "$TARN" pack absent.csv "$option" soon
        assert_message "$output" "$option: \"soon\" is not"
    done
}

@test "where no fit exists it says why, and writes nothing" {
    given "$KNOT"
    echo precious >out.csv
    run -1 "$TARN" pack in.csv --capacity 3 -o out.csv
    assert_message "$output" 'no fit exists in 3 bytes: 4 are live at the peak'
    run -1 "$TARN" pack in.csv --capacity 4 -o out.csv
    assert_message "$output" 'no fit exists in 4 bytes: .* needs at least 5'
    assert_equal "$(cat out.csv)" precious
    run -0 "$TARN" pack in.csv --capacity 5 -o out.csv
    height_of out.csv >height
    assert_equal "$(cat height)" 5
}

@test "running out of time or steps is not taken for a proof" {
    given "$KNOT"
    run -1 "$TARN" pack in.csv --capacity 4 --timeout 0
    assert_message "$output" 'time ran out before a fit in 4 bytes was found'
    run -1 "$TARN" pack in.csv --capacity 4 --steps 0
    assert_message "$output" 'the steps ran out before a fit in 4 bytes was found'
}

@test "without a capacity a time-out gives the best so far, and steps give it repeatably" {
    given_churn
    run -0 timeout "$DEADLINE" "$TARN" pack in.csv --timeout 0.1 -o out.csv
    height_of out.csv >height
    assert_message "$output" "height $(cat height) .* gap [1-9]"
    "$TARN" pack in.csv --steps 10000000 -o first.csv
    "$TARN" pack in.csv --steps 10000000 | cmp - first.csv
}

@test "the output replaces a file whole, behind its link and with its mode" {
    given "$PLAIN"
    chmod 640 in.csv
    ln -s in.csv link.csv
    run -0 "$TARN" pack in.csv -o link.csv
    assert_equal "$(cat in.csv)" "$SOLVED"
    assert_equal "$(stat -c %a in.csv) $(readlink link.csv)" '640 in.csv'
    assert_equal "$("$TARN" pack in.csv -o /dev/stdout)" "$SOLVED"
}

@test "a write that fails leaves the old file and no other" {
    given_churn
    mkdir out
    echo precious >out/old.csv
    run -1 bash -c 'trap "" XFSZ; ulimit -f 8; "$0" pack in.csv --steps 0 -o out/old.csv' "$TARN"
    assert_contains "$output" 'cannot write out/old.csv: File too large'
    assert_equal "$(ls -A out) $(cat out/old.csv)" 'old.csv precious'
    run -1 "$TARN" pack in.csv -o absent/new.csv
    assert_message "$output" 'cannot write absent/new.csv: No such file'
    run -1 "$TARN" pack in.csv --steps 0 -o /dev/full
    assert_contains "$output" 'No space left'
}

@test "it packs what tarn export writes, and never overwrites the recording" {
    python3 "$BATS_TEST_DIRNAME/synthetic.py" story rec
    "$TARN" export rec --format csv -o in.csv
    run -0 "$TARN" pack in.csv -o out.csv
    height_of out.csv >height
    assert_contains "$output" "height $(cat height) "
    assert_equal "$(tail -n +2 out.csv | cut -d, -f2-4)" "$(tail -n +2 in.csv | cut -d, -f2,3,5)"
    run -1 "$TARN" pack in.csv -o rec
    assert_contains "$output" 'is a recording'
    "$TARN" export rec --format csv | cmp - in.csv
}

@test "each process gets a block of its own" {
    given 'pid,start_ns,end_ns,size\n7,0,9,100\n8,0,9,30\n7,1,2,5\n'
    run -0 --separate-stderr "$TARN" pack in.csv
    assert_equal "${lines[*]}" 'id,lower,upper,size,offset,pid 0,0,9,100,0,7 1,0,9,30,0,8 2,1,2,5,100,7'
    assert_contains "$stderr" 'in.csv, pid 7: 2 buffers, height 105 '
    assert_contains "$stderr" 'in.csv, pid 8: 1 buffer, height 30 '
}
