# libludyn_mpi.so, which the library opens under a launcher.
ludyn_add_module(ludyn_mpi ludyn_mpi_transport runtime transport.cpp)
target_link_libraries(ludyn_mpi PRIVATE MPI::MPI_CXX)
