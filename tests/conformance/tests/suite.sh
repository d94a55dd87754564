#!/bin/sh
# Behaves as a binary of the Khronos tests does, with a test for each way to end.
if [ "$1" = --list ]; then
  printf 'A banner\n'
  printf '\t%s\n' crashes dies_late fails full_1d hangs passes says_nothing skips
  exit
fi
echo "$* on $CRULLER_DEVICES"
for test; do :; done
say() {
  echo "{\"cmd\": \"fake\", \"results\": {\"$test\": \"$1\"}}" >"$CL_CONFORMANCE_RESULTS_FILENAME"
}
case $test in
  crashes) kill -TERM $$ ;;
  dies_late) say pass && kill -TERM $$ ;;
  fails) say fail && exit 1 ;;
  hangs) exec sleep 600 ;;
  says_nothing) ;;
  skips) say skip ;;
  *) say pass ;;
esac
