#include <stdio.h>

#include "model.h"

int main(void) {
  const float x[2][3] = {{1, 1, 1}, {1, 0, 2}};
  float y[8][2];
  size_t rows;
  score(x[0], 2, y[0], &rows);
  for (size_t row = 0; row < rows; row++) printf("%g %g\n", y[row][0], y[row][1]);
}
