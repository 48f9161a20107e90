package spec

// DefaultLimits names the limits that a run gets when it asks for none.
const DefaultLimits = "one_cpu"

// The largest values that a suite may hold.
const (
	maxScenarios    = 500
	maxFixtures     = 200
	maxFileGroups   = 100 // of one fixture
	maxFixtureFiles = 1_000_000
	maxFixtureSize  = 64 << 30
	maxRuns         = 1000
	maxRequests     = 1_000_000_000
	maxTaskPaths    = 100 // of one setting
	maxSteps        = 100 // and likewise versions, and the captures of a step
	maxMockRoutes   = 1000
)

const (
	maxStoredBody   = 64 << 20 // a body that is held in memory: literal, from a file, or an origin's
	maxHeadSize     = 32 << 10
	maxTailBytes    = 1024
	maxThreads      = 1024
	maxOrigins      = 256
	maxCPUs         = 1024
	maxNameLength   = 100
	maxTextSize     = 1 << 20 // a spec file or a template
	maxCarriedSize  = 4 << 20 // all the files that one block names
	maxCarriedFiles = 1000
	maxNesting      = 64
	maxOperators    = 10_000
	maxWordLength   = 1000 // of a name or a number, as it is written
	maxExponent     = 1024 // of a number, in bits
)

const (
	maxBlockSteps   = 150_000_000 // to read or render one block
	maxTotalSteps   = 600_000_000 // to read all of a user's blocks
	maxPatternSteps = 1_500_000   // to compile a setting's regular expression
)
