#!/usr/bin/env bats
# The wheel, each time in a new virtual environment. Building one downloads its build backend.

load ../helper
load ../shipped
load ../commands/running

setup_file() {
    need python3 git
    cd "$BATS_FILE_TMPDIR" || return
    unpack_source
    python3 -m venv tools
    export SOURCE TOOLS=$PWD/tools/bin
    logged "$TOOLS/pip" install auditwheel
    logged "$TOOLS/pip" wheel --no-deps --wheel-dir dist "$SOURCE"
    WHEEL=$(echo "$PWD"/dist/*.whl)
    export WHEEL
}

# install_into FOLDER WHAT
install_into() {
    python3 -m venv --without-pip "$1"
    logged "$TOOLS/pip" --python "$1/bin/python" install "$2"
}

@test "from the wheel, tarn runs, records, reports and tunes a PyTorch model" {
    need_python torch torch
    install_into 'my env' "$WHEEL"
    # PyTorch is borrowed, which saves its download.
    "$PYTHON" -c 'import site; print(site.getsitepackages()[0])' \
        >"$(echo 'my env'/lib/python*/site-packages)/torch.pth"
    cp "$TOP/tests/python/model.py" .
    does_the_main_job 'my env/bin/tarn' handle 'my env/bin/python' model.py
    assert_site report.json at::native::
    assert_json report.json '.cycles.source == "marks" and .cycles.count == 10'
    assert_json counters.json '.gets >= 20 and .growths == 0'
}

@test "the wheel loads nothing of the system's but glibc" {
    install_into env "$WHEEL"
    LD_DEBUG=libs LD_DEBUG_OUTPUT=loader env/bin/tarn record -o rec -- "$BIN/allocate" malloc
    inspects env/bin/tarn
    serves env/bin/tarn
    run -2 env LD_DEBUG=libs LD_DEBUG_OUTPUT=loader env/bin/tarn serve --listen nowhere
    sed -n 's/.*calling init: //p' loader.* | sort -u >loaded
    grep -q "^$PWD/env/.*/libunwind-" loaded
    grep -q "^$PWD/env/.*/libdw" loaded
    grep -q "^$PWD/env/.*/libmicrohttpd" loaded
    assert_equal "$(grep -vE "^$PWD/env/|/(ld-linux|lib(c|m|dl|pthread)\.so)" loaded)" ''
    needs_only_old_glibc env/libexec/tarn/libtarn-preload.so
}

@test "auditwheel agrees with the wheel's platform tag" {
    tag=$(grep -oE 'manylinux_[^.]+' <<<"$WHEEL")
    assert_contains "$("$TOOLS/auditwheel" show "$WHEEL" | tr '\n' ' ')" "platform tag: \"$tag\""
}

@test "the wheel is typed, carries its notices, and uninstalls whole" {
    install_into env "$WHEEL"
    ls env/lib/python*/site-packages/tarn/py.typed
    notices=$(echo env/lib/python*/site-packages/tarn-*.dist-info/licenses)
    ls "$notices"/{LICENSE,bundled/{SOURCES,LGPL-3}}
    ls env/libexec/tarn/lib*.so.*
    for library in env/libexec/tarn/lib*.so.* libjemalloc libiberty uthash; do
        name=$(basename "$library")
        name=${name%%[-.]*}
        compgen -G "$notices/bundled/${name/#libz/zlib}*.copyright" || fail "no notice for $name"
    done
    logged "$TOOLS/pip" --python env/bin/python uninstall --yes tarn
    assert_equal "$(find env -ipath '*tarn*' -type f)" ''
}

@test "pip installs from a git URL, which holds no generated file" {
    git init --quiet "$SOURCE"
    git -C "$SOURCE" add .
    git -C "$SOURCE" -c user.name=test -c user.email=test@localhost commit --quiet --message all
    install_into env "git+file://$SOURCE"
    does_the_main_job env/bin/tarn
    inspects env/bin/tarn
    serves env/bin/tarn
    assert_equal "$(env/bin/tarn run env/bin/python -c 'import tarn; print(tarn.active())')" True
}
