// Other modules see the constant.
memref.global constant @w : memref<2xi32> = dense<[1,2]>
func.func @f() {
return
}
