// Head applies these ops to vectors too.
func.func @f(%lanes: vector<2xindex>) -> vector<2xindex> {
  %row, %col = affine.delinearize_index %lanes into (3, 5) : vector<2xindex>, vector<2xindex>
  %back = affine.linearize_index [%row, %col] by (3, 5) : vector<2xindex>
  return %back : vector<2xindex>
}
