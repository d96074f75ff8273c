// expected: not proved (#map is d0 + 2 in AFTER, so @sink gets another value)
#map = affine_map<(d0) -> (d0 + 1)>
module {
  module @m {
    func.func private @sink(index)
    func.func private @g(%i: index) {
      %j = affine.apply #map(%i)
      call @sink(%j) : (index) -> ()
      return
    }
    func.func @f(%i: index) {
      call @g(%i) : (index) -> ()
      return
    }
  }
}
