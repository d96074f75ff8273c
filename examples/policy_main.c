#include <stdio.h>

#include "policy.h"

int main(void) {
  float features[3] = {2, 1, 3}, budget = 4, score;
  policy(features, &budget, &score);
  printf("%g\n", score);
}
