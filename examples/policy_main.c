#include <stdio.h>

void policy(float features[3], float budget[1], float score[1]);

int main(void) {
  float features[3] = {2, 1, 3}, budget = 4, score;
  policy(features, &budget, &score);
  printf("%g\n", score);
}
