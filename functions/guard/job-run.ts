export { buildJobDriver } from '../../core/step/job-driver.ts';
