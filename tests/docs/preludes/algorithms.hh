extern std::size_t size;
extern double a;
extern std::vector<double> x, y;

struct Ray {};
extern std::vector<Ray> rays;
long trace(const Ray& ray);

struct Block {
    gpu::PinnedBuffer<float> host;
    gpu::Buffer<float> device;
    std::size_t size;
};
extern std::istream& input;
extern std::ostream& output;
std::optional<Block> read_block(std::istream& input);

struct Image {};
extern Image image, blurred;
extern std::string path;
extern int faces, frames;
Image read(const std::string& path);
Image smooth(const Image& image);
int count_faces(const Image& image);

#ifdef __CUDACC__
extern PTL::Graph graph;
extern PTL::Graph::Node load;
extern unsigned g, b;
extern float* u;
__global__ void advect_kernel(float* u);
__global__ void relax_kernel(float* u);
#endif
