#!/usr/bin/env bash
# Follows docs/tutorial.md word for word in an empty folder, and then the README's first example.
set -euo pipefail
# shellcheck source=tests/consumer/common.sh
source "$(dirname "$0")/common.sh"

# Prints a page's blocks as a script: a block whose first line is a comment with a file's name writes that file.
as_script() {
  awk '/^```/ { if (file) print "END_OF_FILE"; language = opened ? "" : substr($0, 4); opened = !opened; first = 1; file = 0; next }
    first && opened && language != "sh" && /^(#|\/\/) [A-Za-z_.\/]+$/ { print "cat >" $2 " <<\047END_OF_FILE\047"; file = 1 }
    { first = 0 } file || language == "sh"' "$1"
}

# pip finds PyTorch here, and so does not download it again.
python=$("$root/tools/setup/conda_env.sh" torch_latest)/bin/python
mkdir "$work/bin" "$work/tutorial"
ln -s "$python" "$work/bin/python3"
PYTHONPATH=$("$python" -c 'import site; print(site.getsitepackages()[0])')
export PYTHONPATH PATH=$work/bin:$PATH

cd "$work/tutorial"
trap '"$work/whittle/tools/bazel" clean --expunge; cd "$work/whittle"; tools/bazel clean --expunge; rm -rf "$work"' EXIT
as_script "$root/docs/tutorial.md" | sed "s|/path/to/whittle|$work/whittle|" >"$work/steps.sh"
bash -eo pipefail "$work/steps.sh" 2>&1 | tee "$work/log"
for expected in "is over its size budget" "aten::tanh"; do
  grep -qF "$expected" "$work/log" || fail "the tutorial never printed '$expected'"
done
mapfile -t scores < <(sed -n 's/^PyTorch: //p' "$work/log")
grep -qxF "The app: ${scores[0]}" "$work/log" || fail "the app's answer is not PyTorch's"

echo "consumer: the README, with a wheel that pip builds from a git URL, at $SECONDS s"
"$python" -m venv "$work/venv"
mkdir "$work/readme"
cp digits.pt2 "$work/readme"
as_script "$root/README.md" | sed -n '/^pip install/,/^whittle size/p' | sed "s|/path/to/whittle|$work/whittle|" >"$work/steps.sh"
(cd "$work/readme" && env -u PYTHONPATH PATH="$work/venv/bin:$PATH" bash -ex "$work/steps.sh") | tee "$work/log"
grep -q '^stripped' "$work/log" || fail "the README's example printed no sizes"
score=$(env -u PYTHONPATH "$work/venv/bin/python" -c 'import numpy, whittle
whittle.optimize("digits.pt2", "fast.ptl")
print("%.3f" % whittle.load("fast.ptl")(numpy.ones((1, 1, 8, 8), "float32"))[0, 0])')
[[ $score == "${scores[-1]}" ]] || fail "the package's answer, $score, is not PyTorch's"
