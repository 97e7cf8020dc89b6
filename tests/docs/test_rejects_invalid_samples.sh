#!/usr/bin/env bash
# Checks that compile.sh, named by $1, rejects a page with an invalid sample and names its line. $2 is a C compiler.
set -euo pipefail
# shellcheck source=tests/harness/program.sh
source "$(dirname "$0")/../harness/program.sh"

page=$scratch/page.md
cat >"$page" <<'END'
A page without a prelude.

```c
#include <stdio.h>
static int twice(int n) {
    return 2 * n;
}
for (int i = 0; i < cuda_device_count(); ++i) {
    printf("%d", twice(i));
}
```

- A sample in a list:
  ```c
  int answer(void) { return 42; }
  answer();
  ```
END
expect_output '^Compiled 2 samples' c "$2" "$page"

cat >>"$page" <<'END'
```c
cuda_set_device(undeclared);
END
expect_error 'page.md:18: .* not closed' c "$2" "$page"

echo '```' >>"$page"
if "$program" c "$2" "$page" >"$scratch/out" 2>"$scratch/err"; then fail "an invalid sample was accepted"; fi
grep -q 'page.md:19:.*undeclared' "$scratch/err" || fail "the error does not name the page's line"
