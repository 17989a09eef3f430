// Two compiled models in one C program: one with its weights linked in, and the
// same one with them in a file.  Usage: c_test COMPILED_MODEL_FILE

#include <stdio.h>
#include <string.h>

#include "tests/zoo/ranker_aot.h"
#include "tests/zoo/scores.h"

static int failures = 0;

#define EXPECT(condition) \
  if (!(condition))       \
  failures += printf("line %d: %s\n", __LINE__, #condition) > 0

static int Mentions(const char* text, const char* part) {
  return text != NULL && strstr(text, part) != NULL;
}

int main(int argc, char** argv) {
  static double file[8192];
  static char arena[1 + TESTS_ZOO_RANKER_AOT_ARENA_BYTES +
                    TESTS_ZOO_SCORES_ARENA_BYTES];
  FILE* const stream = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (stream == NULL) return 2;
  const size_t size = fread(file, 1, sizeof(file), stream);
  fclose(stream);

  EXPECT(Mentions(TESTS_ZOO_SCORES_ID, "scores:v2:forward:"));
  EXPECT(TESTS_ZOO_SCORES_INPUT_COUNT == 3 &&
         TESTS_ZOO_SCORES_OUTPUT_COUNT == 2);
  EXPECT(strcmp(tests_zoo_scores_inputs[1].name, "ids") == 0);
  EXPECT(tests_zoo_scores_outputs[0].rank == 2 &&
         tests_zoo_scores_outputs[0].shape[1] == 3);
  EXPECT(tests_zoo_scores_check(file, size) == NULL);

  const float features[2 * 10] = {1, -2, 3};
  int64_t ids[7] = {4, 49, 0, 7};
  const int64_t offsets[2] = {0, 5};
  float scores[2][2 * 3];
  int64_t best[2][2];
  EXPECT(!tests_zoo_ranker_aot_run(features, ids, offsets, scores[0], best[0],
                                   arena + 1));
  EXPECT(!tests_zoo_scores_run(file, features, ids, offsets, scores[1], best[1],
                               arena));
  for (size_t i = 0; i < sizeof(scores[0]) / sizeof(float); ++i)
    EXPECT(scores[0][i] == scores[1][i]);
  EXPECT(best[0][1] == best[1][1]);
  const float total = scores[0][0] + scores[0][1] + scores[0][2];
  EXPECT(total > 0.999 && total < 1.001);

  ids[2] = 50;
  EXPECT(Mentions(tests_zoo_ranker_aot_run(features, ids, offsets, scores[0],
                                           best[0], arena),
                  "embedding_bag"));
  EXPECT(Mentions(tests_zoo_scores_check(file, size - 1), "wrong size"));
  EXPECT(Mentions(tests_zoo_scores_check(features, sizeof(features)),
                  "not a compiled"));
  strstr((char*)file, ":forward:")[9] = 'x';
  EXPECT(Mentions(tests_zoo_scores_check(file, size), "token"));
  return failures != 0;
}
