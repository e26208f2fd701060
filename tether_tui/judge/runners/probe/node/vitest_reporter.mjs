// Copied to `node_modules`, beside the probe.
import probe from '../tether_probe/node/on_vitest.cjs';

export default probe.Reporter;
